package io.runix.master.membership;

import static io.runix.proto.WorkerState.WORKER_STATE_DRAINING;
import static io.runix.proto.WorkerState.WORKER_STATE_LIVE;
import static io.runix.proto.WorkerState.WORKER_STATE_LOST;

import com.google.common.util.concurrent.Striped;
import io.runix.common.model.Address;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.master.replication.ReplicatedRecords;
import io.runix.proto.WorkerPeer;
import io.runix.proto.WorkerState;
import io.runix.proto.WorkerStatus;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.Lock;

/**
 * The workers and their states. Silence is counted in this master's own ticks, not by the clock, so that a master that
 * was frozen does not wake up to find every worker lost.
 */
public final class WorkerStates {
    /** Hears that a worker may have lost pinned chunks, before the change that shows it is stored. */
    interface LossListener {
        /** A worker that is absent may come back with them. */
        void mayHaveLost(boolean absent);
    }

    static final int TICKS_UNTIL_LOST = 6;
    static final int TICKS_UNTIL_FORGOTTEN = 24 * 60 * 60;
    /** First reports that are stored at the same time can pass it together. */
    private static final int MAX_WORKERS = 4096;

    private final RecordGroup<WorkerStatus> stored;
    private final Map<String, WorkerStatus> workers = new ConcurrentSkipListMap<>();
    private final Map<String, Integer> silentTicks = new ConcurrentHashMap<>();
    /** By id. A change waits for Raft, and with one lock a cluster's start would hold up every report for seconds. */
    private final Striped<Lock> locks = Striped.lock(MAX_WORKERS);

    private final LossListener losses;

    WorkerStates(ReplicatedRecords records, LossListener losses) {
        this.losses = losses;
        stored = new RecordGroup<>(records, "worker", WorkerStatus.parser());
        stored.all().forEach(worker -> workers.put(worker.getPeer().getId(), worker));
    }

    public List<WorkerStatus> statuses() {
        return List.copyOf(workers.values());
    }

    public boolean isLost(String id) {
        return stateOf(id) == WORKER_STATE_LOST;
    }

    void report(WorkerStatus reported) {
        locked(reported.getPeer().getId(), () -> take(reported));
    }

    private void take(WorkerStatus reported) {
        WorkerPeer peer = reported.getPeer();
        String id = peer.getId();
        Address.parse(peer.getAddress());
        Address.parse(peer.getControlAddress());
        WorkerStatus known = workers.get(id);
        if (known == null && workers.size() >= MAX_WORKERS) {
            throw new RunixException(Failure.LIMIT, "a cluster takes at most " + MAX_WORKERS + " workers");
        }
        if (known != null && !isLost(id) && !known.getPeer().getAddress().equals(peer.getAddress())) {
            throw new RunixException(
                    Failure.CONFLICT,
                    "the id '" + id + "' is in use by the worker at "
                            + known.getPeer().getAddress() + ": give each worker its own");
        }
        WorkerStatus status = inState(reported, isLost(id) ? WORKER_STATE_LIVE : stateOf(id));
        // A new one lacks its part of each pin. While one was lost, a refill may have found too little room.
        boolean mayLack = known == null || isLost(id) || !lossesOf(known).equals(lossesOf(status));
        if (mayLack) {
            losses.mayHaveLost(false);
        }
        if (known == null || mayLack || !known.getPeer().equals(status.getPeer())) {
            stored.put(id, status);
        }
        workers.put(id, status);
        silentTicks.remove(id);
    }

    /** What changes with a restart or with damage. Earlier releases report only the first. */
    private static List<Long> lossesOf(WorkerStatus worker) {
        return List.of(
                worker.getPid(),
                worker.getChanges().getRunId(),
                worker.getChanges().getPinnedLosses());
    }

    /** Called once a second. */
    void tick() {
        workers.keySet().forEach(id -> locked(id, () -> tick(id)));
    }

    private void tick(String id) {
        if (workers.containsKey(id)) {
            int silence = silentTicks.merge(id, 1, Integer::sum);
            if (silence >= TICKS_UNTIL_FORGOTTEN || (silence >= TICKS_UNTIL_LOST && isDraining(id))) {
                if (isDraining(id)) {
                    // It may have stopped before it had handed everything on.
                    losses.mayHaveLost(false);
                }
                forget(id);
            } else if (silence >= TICKS_UNTIL_LOST) {
                markLost(id);
            }
        }
    }

    /** Its next report brings it back. A draining worker owns nothing, so it is left to fall silent. */
    void markLost(String id) {
        locked(id, () -> {
            if (stateOf(id) == WORKER_STATE_LIVE) {
                losses.mayHaveLost(true);
                setState(id, WORKER_STATE_LOST);
            }
        });
    }

    /** Returns false for a lost worker, which has nothing to hand on and is forgotten instead. One at a time, so that one stays live. */
    public synchronized boolean startDraining(String id) {
        Lock lock = locks.get(id);
        lock.lock();
        try {
            return drainOrForget(id);
        } finally {
            lock.unlock();
        }
    }

    private boolean drainOrForget(String id) {
        if (!workers.containsKey(id)) {
            throw new RunixException(Failure.NOT_FOUND, "there is no worker '" + id + "': see 'runix status'");
        }
        if (isLost(id)) {
            forget(id);
            return false;
        }
        if (workers.keySet().stream().noneMatch(other -> !other.equals(id) && stateOf(other) == WORKER_STATE_LIVE)) {
            throw new RunixException(Failure.CONFLICT, "'" + id + "' is the only live worker: start another first");
        }
        setState(id, WORKER_STATE_DRAINING);
        return true;
    }

    public void stopDraining(String id) {
        locked(id, () -> {
            if (isDraining(id)) {
                setState(id, WORKER_STATE_LIVE);
            }
        });
    }

    private void locked(String id, Runnable change) {
        Lock lock = locks.get(id);
        lock.lock();
        try {
            change.run();
        } finally {
            lock.unlock();
        }
    }

    private boolean isDraining(String id) {
        return stateOf(id) == WORKER_STATE_DRAINING;
    }

    private WorkerState stateOf(String id) {
        WorkerStatus worker = workers.get(id);
        return worker == null ? WORKER_STATE_LOST : worker.getPeer().getState();
    }

    private void setState(String id, WorkerState state) {
        WorkerStatus worker = workers.get(id);
        if (worker != null) {
            WorkerStatus changed = inState(worker, state);
            stored.put(id, changed);
            workers.put(id, changed);
        }
    }

    private void forget(String id) {
        stored.remove(id);
        workers.remove(id);
        silentTicks.remove(id);
    }

    private static WorkerStatus inState(WorkerStatus worker, WorkerState state) {
        return worker.toBuilder()
                .setPeer(worker.getPeer().toBuilder().setState(state))
                .build();
    }
}
