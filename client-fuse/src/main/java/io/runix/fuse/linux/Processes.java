package io.runix.fuse.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What {@link ProcessHandle} does not tell. */
public final class Processes {
    private static final Pattern THREAD_GROUP = Pattern.compile("\nTgid:\t(\\d+)");

    private Processes() {}

    /**
     * Also true of a killed process that is not gone yet. One of its threads may be waiting in the kernel, where no
     * signal reaches, for a lock that is freed only when a request is answered.
     */
    public static boolean isDead(ProcessHandle process) {
        String stat = read(process.pid(), "stat");
        return stat.isEmpty() || stat.startsWith(" Z", stat.lastIndexOf(')') + 1) || !process.isAlive();
    }

    public static boolean isOwn(ProcessHandle process) {
        return read(process.pid(), "status")
                .contains("\nUid:\t" + Integer.toUnsignedString(Libc.GETUID.call(0, 0, 0, 0)) + "\t");
    }

    /** Those with this argument. The JDK gives up on a command line as long as a class path. */
    public static List<ProcessHandle> withArgument(String argument) {
        String bytes = new String(argument.getBytes(UTF_8), ISO_8859_1);
        return ProcessHandle.allProcesses()
                .filter(process -> read(process.pid(), "cmdline").contains('\0' + bytes + '\0'))
                .toList();
    }

    /** The argument that comes before this one, which must be ASCII, in any process that has it. */
    public static Optional<String> argumentBefore(String argument) {
        return ProcessHandle.allProcesses()
                .map(process -> Splitter.on('\0').splitToList(read(process.pid(), "cmdline")))
                .filter(words -> words.indexOf(argument) > 0)
                .map(words -> new String(words.get(words.indexOf(argument) - 1).getBytes(ISO_8859_1), UTF_8))
                .findFirst();
    }

    /** Empty if it has gone. */
    public static List<String> commandOf(ProcessHandle process) {
        return commandOf(process.pid());
    }

    public static List<String> commandOf(long pid) {
        return words(pid, "cmdline");
    }

    /** As it was started with. Empty for another user's. */
    public static Map<String, String> environmentOf(ProcessHandle process) {
        return words(process.pid(), "environ").stream()
                .map(word -> word.split("=", 2))
                .filter(sides -> sides.length == 2)
                .collect(Collectors.toMap(sides -> sides[0], sides -> sides[1], (first, _) -> first));
    }

    private static List<String> words(long pid, String file) {
        List<String> words =
                Splitter.on('\0').splitToList(new String(read(pid, file).getBytes(ISO_8859_1), UTF_8));
        return words.subList(0, words.size() - 1);
    }

    /** The process that a thread belongs to. Unlike {@code stat}, this file can be read while the thread is in exec. */
    public static Optional<Integer> processOf(int thread) {
        Matcher group = THREAD_GROUP.matcher(read(thread, "status"));
        return group.find() ? Optional.of(Integer.valueOf(group.group(1))) : Optional.empty();
    }

    /** A file of a process or a thread, a character for each byte. Empty if it has gone, or is another user's. */
    public static String read(long pid, String file) {
        try {
            return Files.readString(Path.of("/proc", Long.toString(pid), file), ISO_8859_1);
        } catch (IOException gone) {
            return "";
        }
    }
}
