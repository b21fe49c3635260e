package io.runix.master.membership;

import static io.runix.common.config.Quantities.formatBytes;

import com.google.common.collect.Maps;
import com.google.common.math.LongMath;
import io.runix.common.cluster.ClusterMap;
import io.runix.common.model.Failure;
import io.runix.common.model.Location;
import io.runix.common.model.RunixException;
import io.runix.master.replication.ReplicatedRecords;
import io.runix.proto.Copies;
import io.runix.proto.Pin;
import io.runix.proto.Share;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;

/** What the cache is told to keep: pins, shares, and places with further copies. */
public final class CacheRetention {

    private static final int MAX_RULES = 256;
    /** Each fills segments of its own on every worker. */
    private static final int MAX_SHARES = 64;
    /** A steady order, so that an unchanged view compares equal. */
    private static final Comparator<Location> BY_URL = Comparator.comparing(Location::toString);

    private final RecordGroup<Pin> storedPins;
    private final RecordGroup<Copies> storedCopies;
    private final RecordGroup<Share> storedShares;
    private final Map<Location, Share> shares = new ConcurrentSkipListMap<>(BY_URL);
    private final Map<Location, Pin> pins = new ConcurrentSkipListMap<>(BY_URL);
    private final Map<Location, Copies> copies = new ConcurrentSkipListMap<>(BY_URL);

    CacheRetention(ReplicatedRecords records) {
        storedPins = new RecordGroup<>(records, "pin", Pin.parser());
        storedCopies = new RecordGroup<>(records, "copies", Copies.parser());
        storedShares = new RecordGroup<>(records, "share", Share.parser());
        storedShares.all().forEach(share -> shares.put(Location.from(share.getPlace()), share));
        storedPins.all().forEach(pin -> pins.put(Location.from(pin.getPlace()), pin));
        storedCopies.all().forEach(rule -> copies.put(Location.from(rule.getPlace()), rule));
    }

    List<Pin> pins() {
        return List.copyOf(pins.values());
    }

    List<Copies> copies() {
        return List.copyOf(copies.values());
    }

    List<Share> shares() {
        return List.copyOf(shares.values());
    }

    public Optional<Pin> pinAt(Location place) {
        return Optional.ofNullable(pins.get(place));
    }

    /** What the pins reserve that have nothing in common with a place. */
    public long reservedBeside(Location place) {
        return reservedBytes(Maps.filterKeys(pins, pinned -> !pinned.covers(place) && !place.covers(pinned)));
    }

    /** What the pins at and under a place reserve. */
    public long reservedIn(Location place) {
        return reservedBytes(Maps.filterKeys(pins, place::covers));
    }

    /** How many copies all of a place is meant to have. */
    public int copiesOf(Location place) {
        return Maps.filterKeys(copies, ruled -> ruled.covers(place)).values().stream()
                .mapToInt(Copies::getCount)
                .max()
                .orElse(1);
    }

    /** Replaces any pin of the same place. */
    public synchronized void pin(Pin pin, long capacityBytes) {
        Location place = Location.from(pin.getPlace());
        requireRoom(pins, place, "pins");
        Map<Location, Pin> after = new HashMap<>(pins);
        after.put(place, pin);
        long pinnableBytes = capacityBytes / 100 * ClusterMap.PROMISED_PERCENT;
        shares.values().forEach(share -> requirePinsWithinLimit(share, after));
        if (promisedBytes(after, shares) > pinnableBytes) {
            throw new RunixException(
                    Failure.LIMIT,
                    place + " cannot fit as a pin: it needs " + formatBytes(pin.getBytes()) + ", and pins "
                            + (shares.isEmpty() ? "" : "and reserves ") + "hold "
                            + formatBytes(promisedBytes(pins, shares)) + " of the " + formatBytes(pinnableBytes)
                            + " that they may take; unpin something, or add cache");
        }
        storedPins.put(place.toString(), pin);
        pins.put(place, pin);
    }

    /** Removes the pins at and under a place. Fails if one above it would still hold it. */
    public synchronized void unpin(Location place) {
        for (Location pinned : pins.keySet()) {
            if (pinned.covers(place) && !pinned.equals(place) && !pins.containsKey(place)) {
                throw new RunixException(Failure.CONFLICT, place + " is pinned as part of " + pinned + ": unpin that");
            }
        }
        removeUnder(place, pins, storedPins);
    }

    /** Replaces any share of the same place. */
    public synchronized void setShare(Share share, long capacityBytes) {
        Location place = Location.from(share.getPlace());
        if (share.getReserveBytes() < 0
                || share.getLimitBytes() < 0
                || (share.getLimitBytes() != 0 && share.getLimitBytes() < share.getReserveBytes())) {
            throw new RunixException(Failure.INVALID, "a share's limit cannot be less than its reserve");
        }
        for (Location other : shares.keySet()) {
            if (!other.equals(place) && (other.covers(place) || place.covers(other))) {
                throw new RunixException(
                        Failure.CONFLICT,
                        other + " has a share, and no share can lie inside another: remove that first");
            }
        }
        if (shares.size() >= MAX_SHARES && !shares.containsKey(place)) {
            throw new RunixException(
                    Failure.LIMIT, "a cluster takes at most " + MAX_SHARES + " shares: use a common directory");
        }
        requirePinsWithinLimit(share, pins);
        Map<Location, Share> after = new HashMap<>(shares);
        after.put(place, share);
        long pinnableBytes = capacityBytes / 100 * ClusterMap.PROMISED_PERCENT;
        long promisedBytes = promisedBytes(pins, shares);
        // A cluster that has shrunk must still be able to lower a reserve.
        if (promisedBytes(pins, after) > Math.max(pinnableBytes, promisedBytes)) {
            throw new RunixException(
                    Failure.LIMIT,
                    "a reserve of " + formatBytes(share.getReserveBytes()) + " cannot fit: pins and reserves hold "
                            + formatBytes(promisedBytes) + " of the " + formatBytes(pinnableBytes)
                            + " that they may take; lower one, or add cache");
        }
        storedShares.put(place.toString(), share);
        shares.put(place, share);
    }

    /** A place that has no share is left as it is, so that the call can be repeated. */
    public synchronized void removeShare(Location place) {
        storedShares.remove(place.toString());
        shares.remove(place);
    }

    private static void requirePinsWithinLimit(Share share, Map<Location, Pin> pins) {
        Location place = Location.from(share.getPlace());
        for (Location pinned : pins.keySet()) {
            if (share.getLimitBytes() != 0 && pinned.covers(place) && !pinned.equals(place)) {
                throw new RunixException(
                        Failure.CONFLICT,
                        "a pin of " + pinned + " and a limit on " + place
                                + " cannot both hold: pin the directories below it");
            }
        }
        long pinnedBytes = reservedBytes(Maps.filterKeys(pins, place::covers));
        if (share.getLimitBytes() != 0 && pinnedBytes > share.getLimitBytes()) {
            throw new RunixException(
                    Failure.LIMIT,
                    "the pins in " + place + " would take " + formatBytes(pinnedBytes) + ", and its share's limit is "
                            + formatBytes(share.getLimitBytes()) + ": unpin something, or raise the limit");
        }
    }

    /** A pin inside a share is taken from its reserve first. */
    private static long promisedBytes(Map<Location, Pin> pins, Map<Location, Share> shares) {
        return shares.entrySet().stream()
                .mapToLong(share -> Math.max(
                        0,
                        share.getValue().getReserveBytes()
                                - reservedBytes(Maps.filterKeys(pins, share.getKey()::covers))))
                .reduce(reservedBytes(pins), LongMath::saturatedAdd);
    }

    public synchronized void addCopies(Location place, int count) {
        Copies known = copies.get(place);
        if (count > (known == null ? 1 : known.getCount())) {
            requireRoom(copies, place, "places with copies");
            Copies rule = Copies.newBuilder()
                    .setPlace(place.toProto())
                    .setCount(count)
                    .build();
            storedCopies.put(place.toString(), rule);
            copies.put(place, rule);
        }
    }

    public synchronized void forgetCopies(Location place) {
        removeUnder(place, copies, storedCopies);
    }

    synchronized void expirePins(long nowMillis) {
        pins.forEach((place, pin) -> {
            if (!ClusterMap.holdsAt(pin, nowMillis)) {
                storedPins.remove(place.toString());
                pins.remove(place);
            }
        });
    }

    /** A pin inside another reserves nothing more. */
    private static long reservedBytes(Map<Location, Pin> pins) {
        Collection<Location> places = pins.keySet();
        return pins.entrySet().stream()
                .filter(pin ->
                        places.stream().noneMatch(other -> other.covers(pin.getKey()) && !other.equals(pin.getKey())))
                .mapToLong(pin -> pin.getValue().getBytes())
                .sum();
    }

    private static void requireRoom(Map<Location, ?> rules, Location place, String what) {
        if (rules.size() >= MAX_RULES && !rules.containsKey(place)) {
            throw new RunixException(
                    Failure.LIMIT, "a cluster takes at most " + MAX_RULES + " " + what + ": use a common directory");
        }
    }

    private static void removeUnder(Location place, Map<Location, ?> rules, RecordGroup<?> stored) {
        for (Location ruled : List.copyOf(rules.keySet())) {
            if (place.covers(ruled)) {
                stored.remove(ruled.toString());
                rules.remove(ruled);
            }
        }
    }
}
