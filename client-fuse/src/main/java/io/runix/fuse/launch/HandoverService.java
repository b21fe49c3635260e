package io.runix.fuse.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.common.process.RepeatingTask;
import io.runix.fuse.backlog.BacklogFlush;
import io.runix.fuse.driver.kernel.KernelDriver;
import io.runix.fuse.write.UncachedFileSystem;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A writable mount's side of an upgrade: on request, the server writes down what is open and ends, or says why it cannot. */
record HandoverService(RunDirectory run, KernelDriver driver, UncachedFileSystem fs, BacklogFlush backlog) {
    private static final Logger LOG = LoggerFactory.getLogger(HandoverService.class);
    private static final Duration TICK = Duration.ofMillis(200);
    /** Programs wait this long at most, twice: for calls that are under way, and for the backlog. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    /** Any but 0, which would tell the supervisor that the mount has ended. */
    private static final int EXIT_STATUS = 75;

    /** Takes up what the last server has handed over. It comes before the driver starts, and before the change feed. */
    void takeOver() {
        Path file = run.path().resolve(RunDirectory.OPEN_FILES);
        if (!Files.exists(file)) {
            return;
        }
        driver.resendAfterPause();
        try (InputStream in = Files.newInputStream(file)) {
            fs.takeOver(in);
        } catch (IOException e) {
            LOG.error("Open files fail with ESTALE, since {} cannot be read: {}", file, e.toString());
        }
    }

    /** It comes last before the driver starts, so that the last release's server finds the file if this one fails earlier. */
    void start() {
        run.remove(RunDirectory.OPEN_FILES);
        run.remove(RunDirectory.HAND_OVER);
        var _ = new RepeatingTask("answering upgrades", TICK, this::tick);
    }

    private void tick() {
        if (!run.has(RunDirectory.HAND_OVER)) {
            return;
        }
        try {
            Runnable step = () -> driver.whilePaused(PATIENCE, this::handOver);
            // In an upgrade the next server starts at once, and frees a notification that is left waiting.
            if (run.has(RunDirectory.SUSPENDED)) {
                driver.withoutNotifications(step);
            } else {
                step.run();
            }
        } catch (RuntimeException e) {
            run.remove(RunDirectory.OPEN_FILES);
            run.remove(RunDirectory.HAND_OVER);
            run.write(RunDirectory.REFUSAL, String.valueOf(e.getMessage()).getBytes(UTF_8));
        }
    }

    private void handOver() {
        if (!MountPoint.await(() -> backlog.status().waiting() == 0, PATIENCE)
                || backlog.status().unstored() > 0) {
            throw new RunixException(
                    Failure.CONFLICT, "not all that was closed on it is in the bucket: run 'runix flush' first");
        }
        Path draft = run.path().resolve(RunDirectory.OPEN_FILES + ".new");
        try {
            try (OutputStream out = Files.newOutputStream(draft)) {
                fs.handOver(out);
            }
            Files.move(draft, run.path().resolve(RunDirectory.OPEN_FILES));
        } catch (IOException e) {
            throw new RunixException(Failure.UNAVAILABLE, "cannot write " + draft + ": " + e, e);
        }
        LOG.info("Handing over to the next server");
        // With no shutdown hooks: to the masters and on the staging disk, the mount goes on.
        Runtime.getRuntime().halt(EXIT_STATUS);
    }
}
