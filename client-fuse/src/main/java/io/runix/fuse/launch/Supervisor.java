package io.runix.fuse.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.runix.common.model.RunixException;
import io.runix.fuse.linux.FuseDescriptors;
import io.runix.fuse.linux.KernelMount;
import io.runix.fuse.linux.MountDescriptors;
import io.runix.fuse.linux.MountTable;
import io.runix.fuse.linux.Processes;
import io.runix.fuse.linux.SharedMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The process that mounts, holds the descriptor and the shared memory, and starts the server again when it dies. It
 * loads as little as it can, since the server waits for it and it must never be the one that fails.
 */
final class Supervisor {
    static final String NODE_TABLE_VARIABLE = "RUNIX_FUSE_NODE_TABLE";
    static final String JOURNAL_VARIABLE = "RUNIX_FUSE_JOURNAL";
    /** Another process's {@link MountDescriptors}, which are taken up in place of mounting. */
    static final String HOLDER_VARIABLE = "RUNIX_FUSE_HOLDER";

    private static final int MAX_RESTARTS = 20;
    private static final Duration RESTART_WINDOW = Duration.ofMinutes(10);
    private static final int POLL_MILLIS = 200;
    private static final int STOP_SECONDS = 5;

    private final Path directory;
    private final RunDirectory run;
    private final ProcessBuilder serverCommand;
    private final Deque<Long> deathNanos = new ArrayDeque<>();
    /** The command from before an upgrade, until the new one has served. */
    private @Nullable List<String> fallback;

    private String device = "";
    private @Nullable Process server;
    private boolean stopping;

    private Supervisor(Path directory, RunDirectory run, List<String> serverCommand) {
        this.directory = directory;
        this.run = run;
        this.serverCommand = new ProcessBuilder(serverCommand).inheritIO();
    }

    /** Takes the directory, the run directory, the mount options, the number of descriptors and then the server's whole command. */
    public static void main(String[] arguments) throws InterruptedException {
        RunDirectory run = new RunDirectory(Path.of(arguments[1]));
        Supervisor supervisor =
                new Supervisor(Path.of(arguments[0]), run, List.of(arguments).subList(4, arguments.length));
        try {
            System.exit(supervisor.supervise(arguments[2], Integer.parseInt(arguments[3])));
        } catch (IOException | RuntimeException e) {
            RunixException failure = RunixException.from(e);
            log(failure.getMessage());
            run.writeFailure(failure);
            System.exit(1);
        }
    }

    private int supervise(String mountOptions, int descriptors) throws IOException, InterruptedException {
        String holder = serverCommand.environment().remove(HOLDER_VARIABLE);
        int nodeTable;
        int journal;
        if (holder == null) {
            nodeTable = SharedMemory.create("runix-nodes");
            journal = SharedMemory.create("runix-journal");
            FuseDescriptors.hold(KernelMount.mount(directory, mountOptions), descriptors);
        } else {
            MountDescriptors copies = MountDescriptors.parse(holder).copy();
            nodeTable = copies.nodeTable();
            journal = copies.journal();
            FuseDescriptors.moveToInherited(copies.socket());
        }
        serverCommand
                .environment()
                .put(NODE_TABLE_VARIABLE, SharedMemory.pathOf(nodeTable).toString());
        serverCommand
                .environment()
                .put(JOURNAL_VARIABLE, SharedMemory.pathOf(journal).toString());
        KernelMount.leaveSession();
        run.write(
                RunDirectory.DESCRIPTORS,
                new MountDescriptors(ProcessHandle.current().pid(), FuseDescriptors.INHERITED, nodeTable, journal)
                        .toString()
                        .getBytes(UTF_8));
        run.write(RunDirectory.UPGRADABLE, new byte[0]);
        Process running = startServer();
        device = MountTable.read().at(directory).map(MountTable.Row::device).orElse("");
        Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
        while (running != null) {
            while (!running.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS) && !Processes.isDead(running.toHandle())) {
                // Nothing to do while it serves.
            }
            if (hasFinished(running)) {
                run.delete();
                return giveUp(0);
            }
            if (!run.has(RunDirectory.READY)) {
                return 1;
            }
            if (run.has(RunDirectory.SUSPENDED)) {
                return giveUp(1);
            }
            if (!changeCommand(running) && !mayRestart()) {
                // The mount stays, dead. Unmounting would show an empty directory in place of an error.
                log("the server keeps dying, so " + directory + " is given up: mount it again");
                // So that a second holder lets go too.
                run.remove(RunDirectory.READY);
                abort();
                return giveUp(1);
            }
            running = startServer();
        }
        return 0;
    }

    /** Takes an upgrade's command, or goes back from one whose server did not start. Neither counts as a death. */
    private boolean changeCommand(Process dead) {
        List<String> earlier = run.isServedBy(dead.pid()) ? null : fallback;
        Optional<String> next = run.text(RunDirectory.NEXT_SERVER);
        run.remove(RunDirectory.NEXT_SERVER);
        fallback = null;
        if (earlier != null) {
            log("the new release's server did not start; going back to the last");
            serverCommand.command(earlier);
        } else if (next.isPresent()) {
            log("upgrading");
            fallback = serverCommand.command();
            serverCommand.command(List.of(next.get().split("\0", -1)));
        }
        return earlier != null || next.isPresent();
    }

    /** On a busy host the exit status can come late, and then the mount table tells whether there is work left. */
    private boolean hasFinished(Process dead) throws InterruptedException {
        return dead.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)
                ? dead.exitValue() == 0
                : run.has(RunDirectory.READY) && !isMounted();
    }

    /** Null once this process is being stopped. */
    private synchronized @Nullable Process startServer() throws IOException {
        if (stopping) {
            return null;
        }
        if (server != null) {
            log("the server (pid " + server.pid() + ") has ended; starting another");
        }
        try {
            server = serverCommand.start();
        } catch (IOException e) {
            if (fallback == null) {
                throw e;
            }
            log("going back to the last release: " + e.getMessage());
            serverCommand.command(fallback);
            fallback = null;
            server = serverCommand.start();
        }
        return server;
    }

    private synchronized int giveUp(int exitStatus) {
        stopping = true;
        return exitStatus;
    }

    private boolean mayRestart() {
        deathNanos.addLast(System.nanoTime());
        return deathNanos.size() <= MAX_RESTARTS
                || System.nanoTime() - deathNanos.removeFirst() > RESTART_WINDOW.toNanos();
    }

    /** On a signal, or when the first server failed. */
    private synchronized void stop() {
        if (stopping || server == null) {
            return;
        }
        stopping = true;
        if (isMounted()) {
            abort();
            KernelMount.detach(directory);
        }
        server.destroy();
        try {
            if (!server.waitFor(STOP_SECONDS, TimeUnit.SECONDS)) {
                server.destroyForcibly();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Once it is unmounted, the kernel gives its device number to the next mount of any kind. */
    private boolean isMounted() {
        return MountTable.read()
                .at(directory)
                .filter(MountRows::isRunix)
                .map(MountTable.Row::device)
                .equals(Optional.of(device));
    }

    /** Closing the descriptor fails every request only if no thread of a dead server still holds it. */
    private void abort() {
        Path control = Path.of("/sys/fs/fuse/connections", device.substring(device.indexOf(':') + 1), "abort");
        try {
            if (isMounted() && Files.isWritable(control)) {
                Files.writeString(control, "1");
            }
        } catch (IOException e) {
            log("cannot write " + control + ": " + e);
        }
    }

    private static void log(String message) {
        System.err.println(Instant.now() + " supervisor: " + message);
    }
}
