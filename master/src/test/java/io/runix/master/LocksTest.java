package io.runix.master;

import static io.runix.master.TestGroup.at;
import static io.runix.testing.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.runix.client.locks.LockSession;
import io.runix.client.locks.LockSession.Holding;
import io.runix.client.locks.ReservedNames;
import io.runix.client.write.Patience;
import io.runix.common.config.Bounds;
import io.runix.common.config.Limit;
import io.runix.common.config.Timeout;
import io.runix.common.model.Failure;
import io.runix.common.model.LockRange;
import io.runix.common.model.LockTarget;
import io.runix.common.model.RunixException;
import io.runix.proto.FileHolding;
import io.runix.proto.LockClaim;
import io.runix.proto.LockReply.State;
import io.runix.proto.LockUpdate;
import io.runix.proto.LocksGrpc;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocksTest {
    private static final LockTarget FILE = new LockTarget(7, false);
    private static final LockTarget OTHER = new LockTarget(8, false);
    private static final LockRange ALL = new LockRange(0, Long.MAX_VALUE, true);
    private static final Patience PATIENCE = new Patience(Duration.ofMinutes(1));

    @TempDir
    Path home;

    private TestGroup group;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    private void start(int masters, Bounds bounds) throws IOException {
        group = new TestGroup(home, masters, null);
        opened.push(group);
        group.bounds = bounds;
        group.startAll();
    }

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable part : opened) {
            part.close();
        }
    }

    @Test
    void locksAndNamesOutlastTheRestartOfALoneMaster() throws IOException {
        start(1, Bounds.USUAL);
        LockSession first = session();
        LockSession second = session();
        ReservedNames names = names("first");
        ReservedNames rival = names("second");
        LockRange start = new LockRange(0, 9, true);
        assertThat(claim(first, FILE, start)).isEmpty();
        assertThat(names.reserve("new", false, true)).isPresent();

        group.stop("m1");
        group.start("m1");

        assertThat(claim(second, FILE, new LockRange(9, 20, false))).contains(start);
        assertFails(Failure.EXISTS, () -> rival.reserve("new", false, true));
        assertThat(claim(second, FILE, new LockRange(10, 20, true))).isEmpty();
        assertThat(claim(second, new LockTarget(FILE.inode(), true), ALL)).isEmpty();
        first.close();
        names.close();
        assertThat(claim(second, FILE, ALL)).isEmpty();
        assertThat(rival.reserve("new", false, true)).isPresent();
    }

    @Test
    void aSilentSessionLosesItsLocksOnlyWhenOneIsWantedAndNoLaterLeaderTakesItBack() throws IOException {
        start(1, Bounds.USUAL.with(Timeout.LOCK_LEASE, Duration.ofSeconds(1)));
        Silent silent = new Silent();
        LockSession rival = session();
        assertThat(silent.claim(FILE)).isEqualTo(State.DONE);
        eventually(() -> assertThat(rival.test(FILE, ALL)).isEmpty());

        assertThat(silent.claim(OTHER)).isEqualTo(State.DONE);
        assertThat(claim(rival, FILE, ALL)).contains(ALL);
        eventually(() -> assertThat(claim(rival, FILE, ALL)).isEmpty());
        assertThat(claim(rival, OTHER, ALL)).isEmpty();

        group.stop("m1");
        group.start("m1");
        assertThat(silent.send(LockUpdate.newBuilder().setRestates(true).addHoldings(whole(FILE))))
                .isEqualTo(State.LOST);
    }

    @Test
    void aNewLeaderGrantsNothingUntilEverySessionHasRestatedItsLocks() throws IOException {
        start(3, Bounds.USUAL.with(Timeout.LOCK_LEASE, Duration.ofMinutes(5)));
        Silent holder = new Silent();
        Silent rival = new Silent();
        assertThat(holder.claim(FILE)).isEqualTo(State.DONE);

        group.stop(group.leader());

        assertThat(rival.claim(FILE)).isEqualTo(State.UNDECIDED);
        assertThat(holder.send(LockUpdate.newBuilder())).isEqualTo(State.RESTATE);
        assertThat(holder.send(LockUpdate.newBuilder().setRestates(true).addHoldings(whole(FILE))))
                .isEqualTo(State.DONE);
        assertThat(rival.claim(FILE)).isEqualTo(State.REFUSED);
    }

    @Test
    void aLateUnlockChangesNothingAndLimitsHold() throws IOException {
        start(1, Bounds.USUAL.with(Limit.CLUSTER_LOCKS, 2));
        Silent holder = new Silent();
        LockSession rival = session();
        assertThat(holder.claim(FILE)).isEqualTo(State.DONE);

        holder.serial -= 2;
        var _ = holder.send(LockUpdate.newBuilder().addHoldings(whole(FILE).clearRanges()));
        assertThat(claim(rival, FILE, ALL)).contains(ALL);

        assertThat(claim(rival, OTHER, ALL)).isEmpty();
        assertFails(Failure.LIMIT, () -> claim(rival, new LockTarget(9, false), ALL));
        assertFails(Failure.INVALID, () -> claim(rival, OTHER, new LockRange(5, 4, true)));
        assertFails(
                Failure.LIMIT,
                () -> holder.send(LockUpdate.newBuilder()
                        .addHoldings(whole(new LockTarget(10, false)))
                        .addHoldings(whole(new LockTarget(11, false)))));
    }

    @Test
    void aNameThatAFileHasIsReservedOnlyAfterItsRemoval() throws IOException {
        start(1, Bounds.USUAL);
        group.bucket.put("old");
        ReservedNames names = names("first");
        assertFails(Failure.EXISTS, () -> names.reserve("old", false, true));
        assertThat(names("second").reserve("old", true, true)).isPresent();
        assertFails(Failure.EXISTS, () -> names.reserve("old", true, true));
    }

    @Test
    void aMountThatHasADirectoryToItselfAsksNobodyAndStillKeepsOthersOut() throws IOException {
        start(1, Bounds.USUAL);
        ReservedNames names = names("first");
        // Only a mount that decides alone can miss that the bucket has a name.
        AtomicInteger made = new AtomicInteger();
        group.bucket.put(IntStream.range(0, 2000).mapToObj(i -> "d/taken" + i).toArray(String[]::new));
        eventually(() -> {
            for (int i = 0; i < 5; i++) {
                assertThat(names.reserve("d/new" + made.incrementAndGet(), false, true))
                        .isPresent();
            }
            assertThat(names.reserve("d/taken" + made.get() / 5, false, true)).isPresent();
        });
        assertThat(names.reserve("d/last", false, true)).isPresent();

        ReservedNames rival = names("second");
        assertFails(Failure.EXISTS, () -> PATIENCE.call(() -> rival.reserve("d/last", false, true)));
        assertThat(rival.reserve("d/rival", false, true)).isPresent();
        assertFails(Failure.EXISTS, () -> names.reserve("d/rival", false, true));
    }

    private LockSession session() {
        LockSession session = new LockSession(group.client, "", _ -> {});
        session.start(
                new LockSession.Listener() {
                    @Override
                    public void onTurn(LockTarget file) {}

                    @Override
                    public void onLost(LockTarget file) {}
                },
                Map.of());
        opened.push(session);
        return session;
    }

    private ReservedNames names(String mount) {
        ReservedNames names = new ReservedNames(group.client, at("").bucket(), mount);
        opened.push(names);
        return names;
    }

    private static Optional<LockRange> claim(LockSession session, LockTarget file, LockRange range) {
        return PATIENCE.call(() -> session.claim(file, new Holding(List.of(range), true), range, false));
    }

    private static FileHolding.Builder whole(LockTarget file) {
        return FileHolding.newBuilder().setFile(file.toProto()).addRanges(ALL.toProto());
    }

    private static void assertFails(Failure expected, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        RunixException.class,
                        e -> assertThat(e.failure()).as(e.getMessage()).isEqualTo(expected));
    }

    /** A session that nothing renews or restates. */
    private final class Silent {
        final String id = UUID.randomUUID().toString();
        long serial;

        State claim(LockTarget file) {
            return send(LockUpdate.newBuilder()
                    .setClaim(LockClaim.newBuilder()
                            .setAfter(whole(file))
                            .setWanted(ALL.toProto())
                            .setMode(LockClaim.Mode.TRY)));
        }

        State send(LockUpdate.Builder update) {
            update.setSession(id).setBegins(serial == 0).setSerial(++serial);
            return group.client
                    .call(LocksGrpc.getUpdateMethod(), update.build())
                    .getState();
        }
    }
}
