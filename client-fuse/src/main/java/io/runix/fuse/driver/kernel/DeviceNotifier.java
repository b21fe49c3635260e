package io.runix.fuse.driver.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import io.runix.fuse.driver.kernel.FuseStructs.Notify;
import io.runix.fuse.driver.kernel.FuseStructs.OutHeader;
import io.runix.fuse.fs.Errno;
import io.runix.fuse.fs.KernelNotifier;
import io.runix.fuse.linux.Libc;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Semaphore;

/** Writes notifications to {@code /dev/fuse}. */
final class DeviceNotifier implements KernelNotifier {

    private static final int MESSAGE_BYTES = 512;
    private static final int VECTOR = MESSAGE_BYTES - FuseDevice.VECTOR_BYTES;
    private static final int LAST_BYTE = VECTOR - 1;

    private record Message(ByteBuffer bytes, long address) {}

    private static final ThreadLocal<Message> MESSAGE = ThreadLocal.withInitial(() -> {
        ByteBuffer bytes = Libc.allocate(MESSAGE_BYTES);
        return new Message(bytes, Libc.addressOf(bytes));
    });

    private final FuseDevice device;
    /** Whether the kernel may have the {@link io.runix.fuse.linux.PageTailFault}. */
    private final boolean leaksPageTails;
    /** Each notification under way holds one. */
    private final Semaphore permits = new Semaphore(Integer.MAX_VALUE, true);

    DeviceNotifier(FuseDevice device, boolean leaksPageTails) {
        this.device = device;
        this.leaksPageTails = leaksPageTails;
    }

    /** Returns whether those under way have ended in time. Later ones then wait for {@link #resume}. */
    boolean pause(Duration patience) {
        return Uninterruptibles.tryAcquireUninterruptibly(permits, Integer.MAX_VALUE, patience);
    }

    void resume() {
        permits.release(Integer.MAX_VALUE);
    }

    @Override
    public boolean dropEntry(long parent, String name) {
        byte[] text = name.getBytes(UTF_8);
        Message message = begin(Notify.INVAL_ENTRY);
        int flags = 0;
        message.bytes.putLong(parent).putInt(text.length).putInt(flags);
        message.bytes.put(text).put((byte) 0);
        return send(message);
    }

    @Override
    public boolean dropContent(long node) {
        return dropFrom(node, 0);
    }

    @Override
    public boolean dropAttributes(long node) {
        return dropFrom(node, -1);
    }

    @Override
    public boolean dropFrom(long node, long offset) {
        Message message = begin(Notify.INVAL_INODE);
        long wholeLength = 0;
        message.bytes.putLong(node).putLong(offset).putLong(wholeLength);
        return send(message);
    }

    /** Has the kernel queue every unanswered request again. */
    boolean resend() {
        return send(begin(Notify.RESEND));
    }

    @Override
    public boolean grow(long node, long size, byte last) {
        if (leaksPageTails && (size - 1) % Libc.PAGE_BYTES == 0) {
            // This byte would make a new page valid. Such a kernel raises the size first, and a copy that then fails
            // makes none.
            return store(node, size - 1, MemorySegment.NULL.address(), 1) == -Errno.EFAULT;
        }
        Message message = MESSAGE.get();
        message.bytes.put(LAST_BYTE, last);
        return store(node, size - 1, message.address + LAST_BYTE, 1) >= 0;
    }

    @Override
    public boolean canStore(long bytes) {
        return !leaksPageTails || bytes % Libc.PAGE_BYTES == 0;
    }

    @Override
    public boolean store(long node, MemorySegment content) {
        return canStore(content.byteSize()) && store(node, 0, content.address(), (int) content.byteSize()) >= 0;
    }

    private int store(long node, long offset, long address, int size) {
        Message message = begin(Notify.STORE);
        int padding = 0;
        ByteBuffer bytes =
                message.bytes.putLong(node).putLong(offset).putInt(size).putInt(padding);
        bytes.putInt(OutHeader.LEN, bytes.position() + size);
        bytes.putLong(VECTOR, message.address).putLong(VECTOR + 8, bytes.position());
        bytes.putLong(VECTOR + 16, address).putLong(VECTOR + 24, size);
        permits.acquireUninterruptibly();
        try {
            return device.writeParts(message.address + VECTOR);
        } finally {
            permits.release();
        }
    }

    private static Message begin(int code) {
        Message message = MESSAGE.get();
        message.bytes.putInt(OutHeader.ERROR, code).putLong(OutHeader.UNIQUE, 0).position(OutHeader.BYTES);
        return message;
    }

    private boolean send(Message message) {
        int length = message.bytes.position();
        message.bytes.putInt(OutHeader.LEN, length);
        permits.acquireUninterruptibly();
        try {
            return device.write(message.address, length) >= 0;
        } finally {
            permits.release();
        }
    }
}
