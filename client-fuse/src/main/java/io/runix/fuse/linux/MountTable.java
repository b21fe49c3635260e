package io.runix.fuse.linux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A copy of {@code /proc/self/mountinfo}. Reading it touches no mount, so a dead or frozen one cannot block it. */
public record MountTable(List<Row> rows) {
    private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");
    private static final int DEVICE = 2;
    private static final int ROOT = 3;
    private static final int DIRECTORY = 4;
    private static final int OPTIONS = 5;

    /**
     * One mount.
     *
     * @param device as {@code major:minor}
     * @param root the directory of the file system that is mounted: {@code /} except for a bind mount
     */
    public record Row(String device, String root, String directory, String type, String source, boolean writable) {}

    public static MountTable read() {
        try {
            return parse(Files.readAllBytes(Path.of("/proc/self/mountinfo")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static MountTable parse(byte[] mountinfo) {
        List<Row> rows = new ArrayList<>();
        for (String line : new String(mountinfo, ISO_8859_1).split("\n", -1)) {
            List<String> fields = List.of(line.split(" ", -1));
            int separator = fields.indexOf("-");
            if (separator > OPTIONS) {
                rows.add(new Row(
                        fields.get(DEVICE),
                        // The kernel marks a bound directory that it has dropped from its cache of names.
                        unescape(fields.get(ROOT)).replaceFirst("//deleted$", ""),
                        unescape(fields.get(DIRECTORY)),
                        fields.get(separator + 1),
                        unescape(fields.get(separator + 2)),
                        fields.get(OPTIONS).startsWith("rw")));
            }
        }
        return new MountTable(rows);
    }

    /** The topmost mount on exactly this directory, whose path must be free of links. */
    public Optional<Row> at(Path directory) {
        for (Row row : rows.reversed()) {
            if (row.directory.equals(directory.toString())) {
                return Optional.of(row);
            }
        }
        return Optional.empty();
    }

    /** The mount that a path lies in. */
    public Optional<Row> holding(Path path) {
        Optional<Row> row = Optional.empty();
        for (Path ancestor = path; ancestor != null && row.isEmpty(); ancestor = ancestor.getParent()) {
            row = at(ancestor);
        }
        return row;
    }

    private static String unescape(String field) {
        String bytes = OCTAL_ESCAPE
                .matcher(field)
                .replaceAll(
                        escape -> Matcher.quoteReplacement(Character.toString(Integer.parseInt(escape.group(1), 8))));
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }
}
