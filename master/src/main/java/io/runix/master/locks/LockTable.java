package io.runix.master.locks;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.runix.common.model.LockRange;
import io.runix.common.model.LockTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.BiConsumer;

/** Which session holds which bytes, and which wait for them. Not thread-safe. */
final class LockTable {
    /** A mount repeats a waiting claim about each second. */
    private static final Duration PLACE_KEPT = Duration.ofSeconds(3);

    /** How long a claim whose turn has come holds up those behind it. Its caller may have been interrupted. */
    private static final Duration TURN_KEPT = Duration.ofMillis(500);

    record Held(String session, LockRange range) {}

    private static final class QueuePlace {
        long endNanos;
        boolean called;
    }

    private final Map<LockTarget, Map<String, List<LockRange>>> holders = new HashMap<>();
    private final SetMultimap<String, LockTarget> bySession = HashMultimap.create();
    /** In the order of arrival. */
    private final Map<LockTarget, SequencedMap<Held, QueuePlace>> queues = new HashMap<>();

    private final BiConsumer<String, LockTarget> onTurn;
    private int size;

    /** @param onTurn hears of a session whose queued claim can be granted */
    LockTable(BiConsumer<String, LockTarget> onTurn) {
        this.onTurn = onTurn;
    }

    /** Ranges and places in queues. */
    int size() {
        return size;
    }

    int rangesOf(String session, LockTarget file) {
        return holders.getOrDefault(file, Map.of())
                .getOrDefault(session, List.of())
                .size();
    }

    boolean holdsAny(String session) {
        return bySession.containsKey(session);
    }

    /** The locks of other sessions that exclude a claim. */
    List<Held> obstacles(LockTarget file, Held claim) {
        List<Held> found = new ArrayList<>();
        holders.getOrDefault(file, Map.of()).forEach((session, ranges) -> {
            if (!session.equals(claim.session)) {
                ranges.stream()
                        .filter(claim.range::excludes)
                        .findFirst()
                        .ifPresent(range -> found.add(new Held(session, range)));
            }
        });
        return found;
    }

    /** An earlier claim that can be granted now, and that this one would keep out again. */
    Optional<Held> earlierClaim(LockTarget file, Held claim) {
        return queues.getOrDefault(file, Collections.emptySortedMap()).keySet().stream()
                .takeWhile(queued -> !queued.equals(claim))
                .filter(queued -> !queued.session.equals(claim.session)
                        && queued.range.excludes(claim.range)
                        && obstacles(file, queued).isEmpty())
                .findFirst();
    }

    /** A claim that is queued already keeps its place. */
    void enqueue(LockTarget file, Held claim) {
        QueuePlace place = queues.computeIfAbsent(file, _ -> new LinkedHashMap<>())
                .computeIfAbsent(claim, _ -> {
                    size++;
                    return new QueuePlace();
                });
        place.endNanos = System.nanoTime() + PLACE_KEPT.toNanos();
        place.called = false;
    }

    void dequeue(LockTarget file, Held claim) {
        Map<Held, QueuePlace> queue = queues.get(file);
        if (queue != null && queue.remove(claim) != null) {
            size--;
        }
    }

    /** In place of all that the session held of the file. */
    void set(String session, LockTarget file, List<LockRange> ranges) {
        Map<String, List<LockRange>> held = holders.computeIfAbsent(file, _ -> new HashMap<>());
        List<LockRange> before = ranges.isEmpty() ? held.remove(session) : held.put(session, ranges);
        size += ranges.size() - (before == null ? 0 : before.size());
        if (ranges.isEmpty()) {
            bySession.remove(session, file);
        } else {
            bySession.put(session, file);
        }
        if (held.isEmpty()) {
            holders.remove(file);
        }
        callNext(file);
    }

    void free(String session) {
        List.copyOf(bySession.get(session)).forEach(file -> set(session, file, List.of()));
    }

    void dropAbandonedPlaces() {
        long nowNanos = System.nanoTime();
        queues.forEach((file, queue) -> {
            int before = queue.size();
            if (queue.values().removeIf(place -> nowNanos - place.endNanos > 0)) {
                size -= before - queue.size();
                callNext(file);
            }
        });
        queues.values().removeIf(Map::isEmpty);
    }

    private void callNext(LockTarget file) {
        queues.getOrDefault(file, Collections.emptySortedMap()).forEach((claim, place) -> {
            if (!place.called
                    && obstacles(file, claim).isEmpty()
                    && earlierClaim(file, claim).isEmpty()) {
                place.called = true;
                place.endNanos = System.nanoTime() + TURN_KEPT.toNanos();
                onTurn.accept(claim.session, file);
            }
        });
    }
}
