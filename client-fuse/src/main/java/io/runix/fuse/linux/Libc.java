package io.runix.fuse.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/**
 * Functions of the C library. Linking a signature takes tens of milliseconds, so all of them go through one: on 64-bit
 * Linux, integers and pointers travel in the same registers, and a function ignores those that it does not take.
 */
public enum Libc {
    READ("read"),
    READV("readv"),
    PREAD("pread"),
    WRITE("write"),
    WRITEV("writev"),
    PWRITE("pwrite"),
    MKOSTEMP("mkostemp"),
    MKFIFO("mkfifo"),
    FDATASYNC("fdatasync"),
    SYNC_FILE_RANGE("sync_file_range"),
    FTRUNCATE("ftruncate"),
    FALLOCATE("fallocate"),
    OPEN("open"),
    CLOSE("close"),
    FCNTL("fcntl"),
    IOCTL("ioctl"),
    DUP2("dup2"),
    SOCKETPAIR("socketpair"),
    SENDMSG("sendmsg"),
    RECVMSG("recvmsg"),
    MEMFD_CREATE("memfd_create"),
    MOUNT("mount"),
    UMOUNT2("umount2"),
    SETSID("setsid"),
    SYSCALL("syscall"),
    GETUID("getuid"),
    GETGID("getgid"),
    GETPAGESIZE("getpagesize");

    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = 0x80000;

    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(ValueLayout.JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));
    private static final long ERRNO_OFFSET =
            Linker.Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));
    private static final ThreadLocal<MemorySegment> CALL_STATE =
            ThreadLocal.withInitial(() -> Arena.ofAuto().allocate(Linker.Option.captureStateLayout()));

    public static final int PAGE_BYTES = GETPAGESIZE.call(0, 0, 0, 0);

    private final String symbol;

    @SuppressWarnings("ImmutableEnumChecker") // An address of code, with no bytes to change.
    private final MemorySegment function;

    Libc(String symbol) {
        this.symbol = symbol;
        function = Linker.nativeLinker().defaultLookup().findOrThrow(symbol);
    }

    /** Native memory in the machine's byte order. Keep it reachable for as long as its address is in use. */
    public static ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    public static long addressOf(ByteBuffer buffer) {
        return MemorySegment.ofBuffer(buffer).address();
    }

    /** Returns a descriptor that no child inherits, or the negated errno. */
    public static int open(Path file, boolean writable) {
        return OPEN.callOn(file, O_CLOEXEC | (writable ? O_RDWR : 0));
    }

    /** For a function that takes a path and a number. */
    public int callOn(Path file, long second) {
        byte[] path = file.toString().getBytes(UTF_8);
        ByteBuffer text = allocate(path.length + 1).put(0, path);
        try {
            return call(addressOf(text), second, 0, 0);
        } finally {
            Reference.reachabilityFence(text);
        }
    }

    /** The result, or the negated errno. */
    public int call(long first, long second, long third, long fourth) {
        return call(first, second, third, fourth, 0);
    }

    int call(long first, long second, long third, long fourth, long fifth) {
        MemorySegment state = CALL_STATE.get();
        int result;
        try {
            result = (int) CALL.invokeExact(function, state, first, second, third, fourth, fifth);
        } catch (Throwable e) {
            throw new RunixException(Failure.INTERNAL, "cannot call " + symbol + ": " + e, e);
        }
        return result == -1 ? -state.get(ValueLayout.JAVA_INT, ERRNO_OFFSET) : result;
    }

    /** For calls that fail only when the process is out of descriptors or memory. */
    public int require(long first, long second, long third, long fourth) {
        int result = call(first, second, third, fourth);
        if (result < 0) {
            throw new RunixException(Failure.INTERNAL, symbol + " failed with errno " + -result);
        }
        return result;
    }
}
