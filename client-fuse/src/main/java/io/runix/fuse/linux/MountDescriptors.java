package io.runix.fuse.linux;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a mount cannot outlive, as the descriptors of one process.
 *
 * @param socket holds the {@linkplain FuseDescriptors descriptors of the device}
 */
public record MountDescriptors(long pid, int socket, int nodeTable, int journal) implements AutoCloseable {
    // The same on every processor.
    private static final int PIDFD_OPEN = 434;
    private static final int PIDFD_GETFD = 438;

    /** Reads what {@link #toString} writes, maybe in another release. */
    public static MountDescriptors parse(String text) {
        List<String> words = Splitter.on(' ').splitToList(text);
        return new MountDescriptors(
                Long.parseLong(words.get(0)),
                Integer.parseInt(words.get(1)),
                Integer.parseInt(words.get(2)),
                Integer.parseInt(words.get(3)));
    }

    /** The same open files in this process. That takes Linux 5.6, and the right to trace the other. */
    public MountDescriptors copy() {
        int process = Libc.SYSCALL.call(PIDFD_OPEN, pid, 0, 0);
        int[] copies = IntStream.of(socket, nodeTable, journal)
                .map(descriptor -> process < 0 ? process : Libc.SYSCALL.call(PIDFD_GETFD, process, descriptor, 0))
                .toArray();
        close(process);
        if (Ints.min(copies) < 0) {
            close(copies);
            throw new RunixException(
                    Failure.UNAVAILABLE,
                    "cannot copy the descriptors of process " + pid + " (errno " + -Ints.min(copies)
                            + "): that takes Linux 5.6 and CAP_SYS_PTRACE");
        }
        return new MountDescriptors(ProcessHandle.current().pid(), copies[0], copies[1], copies[2]);
    }

    /** Only for a {@link #copy}. */
    @Override
    public void close() {
        close(socket, nodeTable, journal);
    }

    private static void close(int... descriptors) {
        IntStream.of(descriptors)
                .filter(descriptor -> descriptor >= 0)
                .forEach(descriptor -> Libc.CLOSE.call(descriptor, 0, 0, 0));
    }

    @Override
    public String toString() {
        return pid + " " + socket + " " + nodeTable + " " + journal;
    }
}
