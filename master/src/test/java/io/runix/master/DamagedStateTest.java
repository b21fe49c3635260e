package io.runix.master;

import static io.runix.master.IndexingTest.assertFails;
import static io.runix.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.runix.common.model.Failure;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One flipped bit in one master's files. */
class DamagedStateTest {
    private static final String TABLE = "tables/\\d+\\.sst";
    private static final String LOG = ".*/log_inprogress_\\d+";

    @TempDir
    private Path home;

    @Test
    void aMasterThatStartsOnDamageRefillsItselfAndNoOtherIsBlamed() throws IOException {
        try (TestGroup group = new TestGroup(home, 3, null).startAll()) {
            fill(group);
            String damaged = group.follower();
            for (String file : List.of(TABLE, LOG, ".*/sm/.*/MANIFEST.*", "raft/GROUP")) {
                group.stop(damaged);
                flipBit(group.directory(damaged), file);
                promise(group, file);
                MasterDaemon restarted = group.start(damaged);

                awaitRefilled(group, restarted);
                assertThat(group.indexer().term().records().get("test/" + file)).isPresent();
            }
            group.running.forEach((id, master) ->
                    assertThat(master.replica().damageCount()).as(id).isEqualTo(id.equals(damaged) ? 1 : 0));
        }
    }

    @Test
    void aLeaderDoesNotPassItsDamageOn() throws IOException {
        try (TestGroup group = new TestGroup(home, 3, null).startAll()) {
            fill(group);
            MasterDaemon leader = group.running.get(group.leader());
            Path directory = group.directory(group.leader());
            eventually(() -> flipBit(directory, ".*/sm/\\d+_\\d+/\\d+\\.sst"));

            MasterDaemon added = group.start("m4");
            ReplicationTest.add(group, "m4");

            awaitRefilled(group, leader);
            assertThat(added.replica().damageCount()).isZero();
            assertThat(group.list("d")).hasSize(1000);
        }
    }

    @Test
    void aMasterThatLostAcknowledgedEntriesCastsNoVote() throws IOException {
        try (TestGroup group = new TestGroup(home, 3, null).startAll()) {
            String stale = group.follower();
            group.stop(stale);
            promise(group, "promise");
            String holder = group.leader();
            String damaged = group.follower();
            group.stop(damaged);
            group.stop(holder);
            flipBit(group.directory(damaged), LOG);

            group.start(stale);
            assertThat(group.start(damaged).replica().describe().getGroupList()).isEmpty();
            group.stop(damaged);
            MasterDaemon waiting = group.start(damaged);
            assertThat(waiting.replica().describe().getGroupList()).isEmpty();
            assertThat(waiting.replica().isReady()).isFalse();
            assertThat(group.directory(damaged).resolve("WITHDRAWN")).content().contains(damaged, "log_inprogress");

            group.start(holder);
            eventually(() -> assertThat(waiting.replica().isReady()).isTrue());
            group.awaitEqualReplicas();
            assertThat(group.indexer().term().records().get("test/promise")).isPresent();
        }
    }

    @Test
    void aLoneMasterMendsWhatItCanAndSaysWhatToDoAboutTheRest() throws IOException {
        try (TestGroup group = new TestGroup(home, 1, null).startAll()) {
            Path directory = group.directory("m1");
            fill(group);
            group.stop("m1");
            flipBit(directory, "tables/MANIFEST.*");
            flipBit(directory, "FORMAT");
            assertThat(group.startAll().list("d")).hasSize(1000);

            group.stop("m1");
            flipBit(directory, LOG);
            assertFails(Failure.INVALID, "runix master --recover", () -> group.start("m1"));
            var _ = MasterDaemon.recover(group.configs.get("m1"));
            assertThat(group.startAll().list("d")).hasSize(1000);
        }
    }

    @Test
    void aLoneMasterWithNoSoundCopyServesWhatItCanRead() throws IOException {
        try (TestGroup group = new TestGroup(home, 1, null).startAll()) {
            putFiller(group);
            group.stop("m1");
            flipBit(group.directory("m1"), TABLE);
            flipBit(group.directory("m1"), LOG);
            assertFails(Failure.INVALID, "no sound copy", () -> MasterDaemon.recover(group.configs.get("m1")));

            flipBit(group.directory("m1"), LOG);
            MasterDaemon serving = group.start("m1");
            eventually(() -> assertThat(serving.replica().damageCount()).isOne());
            assertFails(
                    Failure.UNAVAILABLE,
                    "is damaged",
                    () -> group.indexer().term().records().list("test/filler"));
            assertThat(group.indexer().term().records().get("test/a")).isPresent();
        }
    }

    /** It takes up the middle of the largest table, in a block that no start reads. */
    private static void putFiller(TestGroup group) {
        byte[] noise = new byte[200_000];
        new Random(1).nextBytes(noise);
        group.indexer()
                .term()
                .records()
                .put(Map.of(
                        "test/a", ByteString.copyFrom(noise, 0, 70_000), "test/filler", ByteString.copyFrom(noise)));
    }

    /** With enough entries for a snapshot. */
    private static void fill(TestGroup group) {
        putFiller(group);
        group.bucket.pageKeys = 10;
        group.bucket.fill("d/%04d", 1000);
        eventually(() -> group.sync("d"));
        group.awaitEqualReplicas();
    }

    private static void promise(TestGroup group, String name) {
        eventually(() -> group.indexer().term().records().put(Map.of("test/" + name, ByteString.EMPTY)));
    }

    private static void awaitRefilled(TestGroup group, MasterDaemon master) {
        eventually(() -> {
            assertThat(master.replica().damageCount()).isPositive();
            assertThat(master.replica().isReady()).isTrue();
        });
        group.awaitEqualReplicas();
    }

    /** In the middle of the largest file whose path matches. */
    private static void flipBit(Path directory, String pattern) throws IOException {
        Path chosen;
        try (Stream<Path> files = Files.walk(directory)) {
            chosen = files.filter(file -> directory.relativize(file).toString().matches(pattern))
                    .max(Comparator.comparingLong(file -> file.toFile().length()))
                    .orElseThrow();
        }
        try (RandomAccessFile file = new RandomAccessFile(chosen.toFile(), "rw")) {
            long position = chosen.endsWith("GROUP") ? 10 : file.length() / 2;
            file.seek(position);
            int original = file.read();
            file.seek(position);
            file.write(original ^ 1);
        }
    }
}
