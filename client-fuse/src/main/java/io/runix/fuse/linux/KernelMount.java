package io.runix.fuse.linux;

import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Map;

/** Mounts and unmounts. Root uses the system calls, since AppArmor confines {@link Fusermount} whoever runs it. */
public final class KernelMount {
    /** The options that {@code mount(2)} takes as flags. It takes the others as text. */
    private static final Map<String, Long> FLAGS =
            Map.of("rw", 0L, "ro", 1L, "nosuid", 2L, "nodev", 4L, "noexec", 8L, "sync", 16L, "nosymfollow", 256L);

    private static final String SOURCE = "fsname=";
    private static final String SUBTYPE = "subtype=";
    private static final int MS_BIND = 0x1000;
    private static final int MNT_FORCE = 1;
    private static final int MNT_DETACH = 2;
    private static final int UMOUNT_NOFOLLOW = 8;
    private static final int EPERM = 1;
    private static final int EACCES = 13;
    private static final int EBUSY = 16;

    private KernelMount() {}

    /** Whether this user needs no helper program. */
    public static boolean isDirect() {
        return Libc.GETUID.call(0, 0, 0, 0) == 0;
    }

    /** Takes options as {@code fusermount3} does, and returns the mount's descriptor. It can use up standard input. */
    public static int mount(Path directory, String options) {
        int device = isDirect() ? Libc.open(Path.of("/dev/fuse"), true) : -1;
        if (device < 0) {
            return Fusermount.mount(directory, options);
        }
        String source = "";
        String type = "fuse";
        long flags = 0;
        StringBuilder text = new StringBuilder("rootmode=40000,user_id=0,group_id=")
                .append(Integer.toUnsignedString(Libc.GETGID.call(0, 0, 0, 0)))
                .append(",fd=")
                .append(device);
        for (String option : options.split(",", -1)) {
            if (option.startsWith(SOURCE)) {
                source = option.substring(SOURCE.length());
            } else if (option.startsWith(SUBTYPE)) {
                type = "fuse." + option.substring(SUBTYPE.length());
            } else if (FLAGS.containsKey(option)) {
                flags |= FLAGS.get(option);
            } else {
                text.append(',').append(option);
            }
        }
        int result;
        try (Arena arena = Arena.ofConfined()) {
            result = Libc.MOUNT.call(
                    arena.allocateFrom(source).address(),
                    arena.allocateFrom(directory.toString()).address(),
                    arena.allocateFrom(type).address(),
                    flags,
                    arena.allocateFrom(text.toString()).address());
        }
        if (result == 0) {
            return device;
        }
        Libc.CLOSE.require(device, 0, 0, 0);
        // In a container that may not mount, the helper can be a stand-in that asks the host.
        if (isRefusal(result) && Fusermount.isInstalled()) {
            return Fusermount.mount(directory, options);
        }
        throw failure("cannot mount " + directory, result);
    }

    /** Shows a directory at a second place too. It takes root. */
    public static void bind(Path source, Path target) {
        int result;
        try (Arena arena = Arena.ofConfined()) {
            result = Libc.MOUNT.call(
                    arena.allocateFrom(source.toString()).address(),
                    arena.allocateFrom(target.toString()).address(),
                    0,
                    MS_BIND,
                    0);
        }
        if (result != 0) {
            throw failure("cannot show " + source + " on " + target, result);
        }
    }

    /** Fails as CONFLICT while the mount is in use. */
    public static void unmount(Path directory) {
        if (!unmountDirectly(directory, 0)) {
            Fusermount.unmount(directory);
        }
    }

    /** Takes the mount out of the table at once. Files that are open in it stay so. */
    public static void detach(Path directory) {
        if (!unmountDirectly(directory, MNT_DETACH)) {
            Fusermount.detach(directory);
        }
    }

    /** Like {@link #detach}, and fails every call on it and on its copies, whoever still holds its descriptor. It takes root. */
    public static void abort(Path directory) {
        var _ = unmountDirectly(directory, MNT_FORCE | MNT_DETACH);
    }

    /**
     * For the process that has mounted. It must stay in its caller's process group until then: on an automount point, the
     * kernel makes every other group wait for that very mount.
     */
    public static void leaveSession() {
        // It fails only for a process that leads a group already.
        var _ = Libc.SETSID.call(0, 0, 0, 0);
    }

    /** False if that is left to the helper. */
    private static boolean unmountDirectly(Path directory, int flags) {
        if (!isDirect()) {
            return false;
        }
        int result;
        try (Arena arena = Arena.ofConfined()) {
            result = Libc.UMOUNT2.call(
                    arena.allocateFrom(directory.toString()).address(), flags | UMOUNT_NOFOLLOW, 0, 0);
        }
        if (result == 0 || (isRefusal(result) && Fusermount.isInstalled())) {
            return result == 0;
        }
        throw result == -EBUSY
                ? Fusermount.busy("cannot unmount " + directory)
                : failure("cannot unmount " + directory, result);
    }

    private static boolean isRefusal(int result) {
        return result == -EPERM || result == -EACCES;
    }

    private static RunixException failure(String what, int result) {
        return new RunixException(
                Failure.DENIED,
                what
                        + (isRefusal(result)
                                ? ": the kernel does not allow it. A container needs '--cap-add SYS_ADMIN', and under AppArmor '--security-opt apparmor=unconfined'"
                                : ": the kernel answers with errno " + -result));
    }
}
