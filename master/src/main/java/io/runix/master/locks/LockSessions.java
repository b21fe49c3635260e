package io.runix.master.locks;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.ByteString;
import io.runix.common.config.Bounds;
import io.runix.common.config.Limit;
import io.runix.common.config.Timeout;
import io.runix.common.model.Failure;
import io.runix.common.model.LockRange;
import io.runix.common.model.LockTarget;
import io.runix.common.model.RunixException;
import io.runix.master.locks.LockTable.Held;
import io.runix.master.replication.LeaseClock;
import io.runix.master.replication.ReplicatedRecords;
import io.runix.proto.FileHolding;
import io.runix.proto.LockClaim;
import io.runix.proto.LockReply;
import io.runix.proto.LockReply.State;
import io.runix.proto.LockUpdate;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sessions of one term, and their locks. A session that has run out keeps its locks until another wants one of them,
 * so a mount that was cut off loses nothing that nobody needed.
 */
public final class LockSessions {
    private static final Logger LOG = LoggerFactory.getLogger(LockSessions.class);
    private static final String RECORDS = "locks/sessions/";
    private static final int MAX_SESSIONS = 16_384;

    /** A session that has been silent for this many leases is forgotten. */
    private static final int LEASES_KEPT = 20;

    private final ReplicatedRecords records;
    private final LeaseClock clock;
    private final Duration lease;
    private final long maxLocks;
    private final ReentrantLock mutex = new ReentrantLock();
    private final Map<String, Session> sessions = new HashMap<>();

    /** Recorded by an earlier leader, and not heard in full by this one. */
    private final Set<String> awaited = new HashSet<>();

    private final LockTable table = new LockTable(this::tellOfTurn);

    private enum Recorded {
        YES,
        NO,
        /** A write of its record went unanswered. */
        PERHAPS
    }

    private final class Session {
        final String id;
        final Set<LockTarget> turns = new HashSet<>();
        final Condition hasTurn = mutex.newCondition();
        Recorded recorded;
        long renewedNanos = clock.nanos();
        long serial;

        Session(String id, Recorded recorded) {
            this.id = id;
            this.recorded = recorded;
        }
    }

    LockSessions(ReplicatedRecords records, LeaseClock clock, Bounds bounds) {
        this.records = records;
        this.clock = clock;
        lease = bounds.of(Timeout.LOCK_LEASE);
        maxLocks = bounds.of(Limit.CLUSTER_LOCKS);
        for (String name : records.list(RECORDS).keySet()) {
            String id = name.substring(RECORDS.length(), name.length() - 1);
            sessions.put(id, new Session(id, Recorded.YES));
            awaited.add(id);
        }
    }

    /** For a write that was made under a session's locks, or under none if the id is empty. Fails as STALE if they are lost. */
    public void requireLive(String id) {
        if (!id.isEmpty() && !guarded(() -> renew(id).isPresent())) {
            throw new RunixException(
                    Failure.STALE, "the mount has lost a lock, and stores nothing until its holder has let go of it");
        }
    }

    LockReply update(LockUpdate update) {
        return guarded(() -> {
            String id = update.getSession();
            if (update.getBegins() && !sessions.containsKey(id)) {
                if (sessions.size() >= MAX_SESSIONS) {
                    throw new RunixException(Failure.LIMIT, MAX_SESSIONS + " mounts hold locks, and no more can");
                }
                sessions.put(id, new Session(id, Recorded.NO));
            }
            Session session = renew(id).orElse(null);
            if (session == null) {
                return reply(State.LOST);
            }
            if (update.getSerial() < session.serial || (awaited.contains(id) && !update.getRestates())) {
                return reply(State.RESTATE);
            }
            requireRoom(id, update);
            session.serial = update.getSerial();
            if (update.getRestates()) {
                table.free(id);
            }
            update.getHoldingsList().forEach(holding -> hold(id, holding));
            awaited.remove(id);
            return update.hasClaim() ? decide(id, update.getClaim()) : reply(State.DONE);
        });
    }

    /** An unlock can split a range, and must go through at the limit too. So only claims stop there. */
    private void requireRoom(String id, LockUpdate update) {
        long growth = Stream.concat(
                        update.getHoldingsList().stream(),
                        Stream.of(update.getClaim().getAfter()))
                .mapToLong(holding ->
                        Math.max(holding.getRangesCount() - table.rangesOf(id, LockTarget.from(holding.getFile())), 0))
                .sum();
        if (growth > 0 && table.size() + growth > maxLocks + maxLocks / 4 + 1) {
            throw tooManyLocks();
        }
    }

    private RunixException tooManyLocks() {
        return new RunixException(
                Failure.LIMIT,
                "the mounts have all the " + maxLocks + " locks that they may: raise cluster_locks on the masters");
    }

    private LockReply decide(String id, LockClaim claim) {
        if (!awaited.isEmpty()) {
            return reply(State.UNDECIDED);
        }
        LockTarget file = LockTarget.from(claim.getAfter().getFile());
        Held wanted = new Held(id, LockRange.from(claim.getWanted()));
        List<Held> obstacles = table.obstacles(file, wanted);
        Optional<Held> obstacle = obstacles.stream()
                .filter(held -> requireNonNull(sessions.get(held.session())).recorded != Recorded.NO)
                .findFirst();
        if (claim.getMode() != LockClaim.Mode.TEST && table.size() >= maxLocks) {
            throw tooManyLocks();
        }
        if (claim.getMode() == LockClaim.Mode.QUEUE) {
            obstacle = obstacle.or(() -> table.earlierClaim(file, wanted));
            if (obstacle.isPresent()) {
                table.enqueue(file, wanted);
            }
        }
        if (obstacle.isPresent()) {
            return LockReply.newBuilder()
                    .setState(State.REFUSED)
                    .setObstacle(obstacle.get().range().toProto())
                    .build();
        }
        if (claim.getMode() != LockClaim.Mode.TEST) {
            for (Held lapsed : obstacles) {
                LOG.warn("A silent mount loses its locks, since another wants one on inode {}", file.inode());
                forget(lapsed.session());
            }
            table.dequeue(file, wanted);
            hold(id, claim.getAfter());
        }
        return reply(State.DONE);
    }

    private void hold(String id, FileHolding holding) {
        table.set(
                id,
                LockTarget.from(holding.getFile()),
                holding.getRangesList().stream().map(LockRange::from).toList());
    }

    LockReply watch(String id) {
        return guarded(() -> {
            Session session = renew(id).orElse(null);
            if (session == null || awaited.contains(id)) {
                return reply(session == null ? State.LOST : State.RESTATE);
            }
            try {
                long leftNanos = Math.min(SECONDS.toNanos(1), lease.toNanos() / 4);
                while (session.turns.isEmpty() && leftNanos > 0) {
                    leftNanos = session.hasTurn.awaitNanos(leftNanos);
                }
            } catch (InterruptedException e) {
                throw RunixException.interrupted(e);
            }
            LockReply.Builder reply = LockReply.newBuilder();
            session.turns.forEach(file -> reply.addFree(file.toProto()));
            session.turns.clear();
            return reply.build();
        });
    }

    void end(String id) {
        var _ = guarded(() -> {
            Session session = sessions.get(id);
            if (session != null) {
                record(session, Recorded.NO);
                forget(id);
            }
            return id;
        });
    }

    boolean isEmpty() {
        return guarded(sessions::isEmpty);
    }

    /** After each tick of the clock. */
    void expire() {
        var _ = guarded(() -> {
            for (Session session : List.copyOf(sessions.values())) {
                if (clock.hasPassed(lease, session.renewedNanos)) {
                    record(session, Recorded.NO);
                    if (!table.holdsAny(session.id)
                            || clock.hasPassed(lease.multipliedBy(LEASES_KEPT), session.renewedNanos)) {
                        forget(session.id);
                    }
                }
            }
            table.dropAbandonedPlaces();
            return table;
        });
    }

    /** Empty if it is lost. */
    private Optional<Session> renew(String id) {
        Session session = sessions.get(id);
        if (session != null) {
            session.renewedNanos = clock.nanos();
            record(session, Recorded.YES);
        }
        return Optional.ofNullable(session);
    }

    private void record(Session session, Recorded wanted) {
        if (session.recorded != wanted) {
            // The slash keeps one id from being the start of another.
            String name = RECORDS + session.id + "/";
            session.recorded = Recorded.PERHAPS;
            if (wanted == Recorded.YES) {
                records.put(Map.of(name, ByteString.EMPTY));
            } else {
                records.removeAll(name);
            }
            session.recorded = wanted;
        }
    }

    private void forget(String id) {
        sessions.remove(id);
        awaited.remove(id);
        table.free(id);
    }

    private void tellOfTurn(String id, LockTarget file) {
        Session session = sessions.get(id);
        if (session != null) {
            session.turns.add(file);
            session.hasTurn.signalAll();
        }
    }

    private static LockReply reply(State state) {
        return LockReply.newBuilder().setState(state).build();
    }

    private <T> T guarded(Supplier<T> work) {
        mutex.lock();
        try {
            return work.get();
        } finally {
            mutex.unlock();
        }
    }
}
