package io.runix.fuse.linux;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Files in memory that last as long as the process that made them: no disk can fill under them, and none is left. */
public final class SharedMemory {
    private static final int MFD_CLOEXEC = 1;

    private SharedMemory() {}

    /** Returns its descriptor. */
    public static int create(String name) {
        ByteBuffer text = Libc.allocate(name.length() + 1).put(0, name.getBytes(US_ASCII));
        try {
            return Libc.MEMFD_CREATE.require(Libc.addressOf(text), MFD_CLOEXEC, 0, 0);
        } finally {
            Reference.reachabilityFence(text);
        }
    }

    /** The path by which other processes of this user open the file. */
    public static Path pathOf(int descriptor) {
        return Path.of("/proc", Long.toString(ProcessHandle.current().pid()), "fd", Integer.toString(descriptor));
    }

    /** Grows the file if needed. Pages are zero at first, and take memory only once touched. */
    public static ByteBuffer map(Path file, long offset, int bytes) {
        try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, offset, bytes).order(ByteOrder.nativeOrder());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
