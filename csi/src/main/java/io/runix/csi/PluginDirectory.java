package io.runix.csi;

import static java.util.Objects.requireNonNull;

import io.runix.common.config.CsiConfig;
import io.runix.common.format.FormatStamp;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.fuse.launch.HostedMount;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The directory on the node that the driver and the mount host share. Only root can enter it, since it holds tokens and open mounts. */
record PluginDirectory(Path path) {
    private static final FormatStamp FORMAT = new FormatStamp("csi", 1);
    private static final int SHORT_KEY_DIGITS = 12;
    private static final Pattern KEY = Pattern.compile("[0-9a-f]{32}");

    /** The files of one shared mount. */
    record Volume(String key, Path path) {
        /** For labels. */
        String shortKey() {
            return key.substring(0, SHORT_KEY_DIGITS);
        }

        Path mountPoint() {
            return path.resolve("mount");
        }

        Path tokenFile() {
            return path.resolve("token");
        }

        /** The command that mounts it, for as long as it may have files that are not in the bucket. */
        Path unflushedFile() {
            return path.resolve("unflushed");
        }

        Path home() {
            return path.resolve("home");
        }

        HostedMount hosted() {
            return new HostedMount(mountPoint(), home().resolve("mounts"));
        }
    }

    static PluginDirectory open(CsiConfig config) throws IOException {
        Path path = Files.createDirectories(
                        config.kubeletDirectory().resolve("plugins").resolve(config.name()))
                .toRealPath();
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
        // Both processes may start at once.
        try (FileChannel turn =
                FileChannel.open(path.resolve("format.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            turn.lock();
            FORMAT.claim(path);
        }
        return new PluginDirectory(path);
    }

    Path driverSocket() {
        return path.resolve("csi.sock");
    }

    Path hostSocket() {
        return path.resolve("mounts.sock");
    }

    Volume volume(String key) {
        if (!KEY.matcher(key).matches()) {
            throw new RunixException(Failure.INVALID, "'" + key + "' is no volume's key");
        }
        return new Volume(key, path.resolve(key));
    }

    List<Volume> volumes() {
        return Stream.of(requireNonNull(path.toFile().list(), "the plugin's directory has gone"))
                .filter(KEY.asMatchPredicate())
                .sorted()
                .map(this::volume)
                .toList();
    }
}
