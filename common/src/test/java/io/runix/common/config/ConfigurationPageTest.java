package io.runix.common.config;

import static org.assertj.core.api.Assertions.assertThat;

import io.runix.common.model.Address;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigurationPageTest {
    private static final Path PAGE = Path.of("../docs/configuration.md");

    @TempDir
    Path directory;

    /** A key that several records take is listed once for each. */
    @Test
    void listsExactlyTheKeysThatTheRecordsTake() throws IOException {
        List<String> taken = new ArrayList<>();
        try (DirectoryStream<Path> records =
                Files.newDirectoryStream(Path.of("src/main/java/io/runix/common/config"))) {
            for (Path record : records) {
                matches("\\.allow\\(([^)]*)\\)", Files.readString(record))
                        .flatMap(keys -> matches("\"(\\w+)\"", keys))
                        .forEach(taken::add);
            }
        }

        Stream.of(Timeout.values(), Limit.values())
                .flatMap(Arrays::stream)
                .map(Bounds::keyOf)
                .forEach(taken::add);
        assertThat(matches("(?m)^\\| `([a-z_]+)` \\|", Files.readString(PAGE)))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(taken);
    }

    @Test
    void itsExamplesAreReadAndItsDefaultsAreTheRealOnes() throws IOException {
        String page = Files.readString(PAGE);
        List<String> examples = matches("(?s)```toml\n(.*?)```", page).toList();
        assertThat(examples).hasSize(3);
        MasterConfig master = MasterConfig.read(file(examples.get(0).replaceFirst("(?m)^address.*", "")));
        WorkerConfig worker = WorkerConfig.read(file(examples.get(1).replaceFirst("(?m)^address.*", "")));
        assertThat(ClientConfig.read(file(examples.get(2))).masters()).isEqualTo(worker.masters());

        assertThat(matches("(?m)^\\| `address` \\| `(.*?)`", page).map(Address::parse))
                .containsExactly(master.address(), worker.address());
        assertThat(matches("(?m)^\\| `max_entries` \\| `\"(.*?)\"`", page).map(Quantities::parseCount))
                .containsExactly(master.maxEntries());
        for (Timeout timeout : Timeout.values()) {
            assertThat(defaultOf(timeout, page).map(Quantities::parseDuration))
                    .containsExactly(Bounds.USUAL.of(timeout));
        }
        for (Limit limit : Limit.values()) {
            assertThat(defaultOf(limit, page).map(limit::parse))
                    .containsExactly(limit.usualOn(new HostResources(2, 24L << 30)));
            assertThat(matches("(?m)^\\| `" + Bounds.keyOf(limit) + "` \\| [^|]* \\| `\"(.*?)\"`", page)
                            .map(limit::parse))
                    .containsExactly(limit.usualOn(new HostResources(128, 1L << 40)));
        }
    }

    @Test
    void aMountFitsAContainerOf256MiB() {
        HostResources container = new HostResources(2, 256 << 20);

        assertThat(Stream.of(
                                Limit.MOUNT_HEAP_BYTES,
                                Limit.LISTING_CACHE_BYTES,
                                Limit.READ_BUFFER_BYTES,
                                Limit.KERNEL_NODES)
                        .map(limit -> limit.usualOn(container)))
                .containsExactly(80L << 20, 16L << 20, 16L << 20, 32_768L);
    }

    @Test
    void theComposeFilesSettingsAreRead() {
        assertThat(WorkerConfig.read(Path.of("../deploy/compose/worker.toml")).masters())
                .containsExactly(MasterConfig.read(Path.of("../deploy/compose/master.toml"))
                        .address());
    }

    private Path file(String text) throws IOException {
        return Files.writeString(directory.resolve("example.toml"), text);
    }

    private static Stream<String> matches(String pattern, String text) {
        return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1));
    }

    private static Stream<String> defaultOf(Enum<?> setting, String page) {
        return matches("(?m)^\\| `" + Bounds.keyOf(setting) + "` \\| `\"(.*?)\"`", page);
    }
}
