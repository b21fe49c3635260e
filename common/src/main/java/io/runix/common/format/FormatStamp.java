package io.runix.common.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import com.google.common.primitives.Ints;
import io.runix.common.config.TextFiles;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The version of one stored format.
 *
 * @param name one word, such as {@code namespace}
 * @param version the one that this release writes, and the newest that it reads
 */
public record FormatStamp(String name, int version) {
    private static final String FILE_NAME = "FORMAT";

    /** Refuses data that a later release wrote. {@code where} names it for the user. */
    public void require(long found, Object where) {
        if (found > version) {
            throw new RunixException(
                    Failure.INVALID,
                    where + " has " + name + " format " + found + ", and this release reads up to " + version
                            + ": run a newer Runix");
        }
    }

    /** Makes and stamps a directory, or checks the stamp that it has. Returns the version of what it holds. */
    public int claim(Path directory) throws IOException {
        Path file = directory.resolve(FILE_NAME);
        String label = "runix " + name + " ";
        if (!Files.exists(file)) {
            Path draft = Files.createDirectories(directory).resolve(FILE_NAME + ".new");
            Files.writeString(draft, label + version + "\n", CREATE, TRUNCATE_EXISTING, SYNC);
            Files.move(draft, file, ATOMIC_MOVE);
        }
        String stamp = TextFiles.read(file).strip();
        Integer found = stamp.startsWith(label) ? Ints.tryParse(stamp.substring(label.length())) : null;
        if (found == null) {
            throw new RunixException(
                    Failure.INVALID,
                    directory + " holds something other than Runix's " + name + " data: choose another directory");
        }
        require(found, directory);
        return found;
    }

    /** Like {@link #claim}, for a cache whose content checks itself: a damaged stamp is replaced. */
    public void claimCache(Path directory) throws IOException {
        var _ = removeIfDamaged(directory);
        claim(directory);
    }

    /** Returns whether the directory had a stamp that does not parse. */
    public boolean removeIfDamaged(Path directory) throws IOException {
        Path file = directory.resolve(FILE_NAME);
        return Files.exists(file)
                && !Files.readString(file, ISO_8859_1).matches("runix " + name + " \\d{1,9}\\s*")
                && Files.deleteIfExists(file);
    }
}
