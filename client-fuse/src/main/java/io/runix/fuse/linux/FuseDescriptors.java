package io.runix.fuse.linux;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A mount's descriptors of {@code /dev/fuse}. Each has its own lock and its own list of requests in the kernel, and closing
 * one fails those requests. So they wait in a socket that the supervisor holds, and each server takes copies.
 */
public final class FuseDescriptors {
    /** Standard input: the one descriptor that {@link ProcessBuilder} can hand to a child besides its outputs. */
    public static final int INHERITED = 0;

    private static final long FUSE_DEV_IOC_CLONE = 0x8004e500L;

    private FuseDescriptors() {}

    /** Leaves a socket with up to so many in place of this process's standard input. */
    public static void hold(int mounted, int count) {
        List<Integer> descriptors = new ArrayList<>(List.of(mounted));
        long original =
                Arena.global().allocateFrom(ValueLayout.JAVA_INT, mounted).address();
        while (descriptors.size() < Math.min(count, DescriptorMessage.MAX_DESCRIPTORS)) {
            int clone = Libc.open(Path.of("/dev/fuse"), true);
            if (clone < 0 || Libc.IOCTL.call(clone, FUSE_DEV_IOC_CLONE, original, 0) < 0) {
                // Some sandboxes cannot clone, and fewer descriptors do the same work.
                break;
            }
            descriptors.add(clone);
        }

        int[] sockets = DescriptorMessage.socketPair();
        DescriptorMessage.send(sockets[0], descriptors);
        Libc.CLOSE.require(sockets[0], 0, 0, 0);
        moveToInherited(sockets[1]);
    }

    /** The first release's supervisor hands over its one descriptor as it is. */
    public static List<Integer> inherited() throws IOException {
        boolean inSocket = Files.readSymbolicLink(Path.of("/proc/self/fd/" + INHERITED))
                .toString()
                .startsWith("socket:");
        return inSocket ? DescriptorMessage.peek(INHERITED) : List.of(INHERITED);
    }

    public static void moveToInherited(int descriptor) {
        Libc.DUP2.require(descriptor, INHERITED, 0, 0);
        Libc.CLOSE.require(descriptor, 0, 0, 0);
    }
}
