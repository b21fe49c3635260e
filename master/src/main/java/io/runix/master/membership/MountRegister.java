package io.runix.master.membership;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.runix.common.access.AuditEntries;
import io.runix.common.model.Location;
import io.runix.common.rpc.ParsedSize;
import io.runix.proto.AuditEvent;
import io.runix.proto.MountReport;
import io.runix.proto.MountStatus;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The mounts that report to this leader, and those that have stopped without saying that they are gone. */
final class MountRegister {
    /** So that the list of them fits into one reply. */
    private static final int MAX_BYTES = 8 << 20;

    private static final int MIN_REPORT_WEIGHT = 256;
    /** So the reports take no more than 64 MiB of the heap, however many parts they have. */
    private static final int HEAP_BYTES_PER_WEIGHT = 8;

    private static final int MAX_SILENT = 100;
    private static final Duration SILENT_ONES_KEPT = Duration.ofHours(1);
    private static final Comparator<MountStatus> BY_PLACE =
            Comparator.comparing(MountStatus::getHost).thenComparing(MountStatus::getDirectory);

    private record Heard(MountStatus status, long atTick) {}

    private final Cache<List<String>, Heard> mounts = Caffeine.newBuilder()
            .expireAfterWrite(SILENT_ONES_KEPT)
            .maximumWeight(MAX_BYTES)
            .<List<String>, Heard>weigher((_, heard) -> weightOf(heard.status))
            .build();
    private final long silentAfterTicks;

    /** Silence is counted in these, so that a pause of the leader is not held against the mounts. */
    private final AtomicLong ticks = new AtomicLong();

    MountRegister(Duration silence) {
        silentAfterTicks = Math.max(silence.toSeconds(), 1);
    }

    private static int weightOf(MountStatus status) {
        return Ints.max(
                status.getSerializedSize(), (int) (ParsedSize.of(status) / HEAP_BYTES_PER_WEIGHT), MIN_REPORT_WEIGHT);
    }

    /** Called once a second. */
    void tick() {
        ticks.incrementAndGet();
        // So that those of nodes which are gone cannot push out the others.
        mounts.asMap().entrySet().stream()
                .filter(each -> isSilent(each.getValue()))
                .sorted(Comparator.comparingLong(each -> -each.getValue().atTick))
                .skip(MAX_SILENT)
                .forEach(each -> mounts.asMap().remove(each.getKey(), each.getValue()));
    }

    /** A mount is known by the name of its token too, so that no other can report in its place. */
    void take(MountReport report, String token, Consumer<AuditEvent> audit) {
        MountStatus mount = report.getMount().toBuilder().clearSilentSeconds().build();
        List<String> identity = List.of(token, mount.getHost(), mount.getDirectory());
        Heard known = mounts.getIfPresent(identity);
        if (report.getGone()) {
            if (known != null
                    && known.status.getPid() == mount.getPid()
                    && mounts.asMap().remove(identity, known)) {
                audit.accept(eventOf("unmount", token, known.status));
            }
            return;
        }
        // One that cannot be read would fail every later check of what is mounted.
        var _ = Location.parse(mount.getSource());
        mounts.put(identity, new Heard(mount, ticks.get()));
        // One that has a view already is only new to this leader.
        if ((known == null || isSilent(known)) && report.getKnownView() == 0) {
            audit.accept(eventOf("mount", token, mount));
        }
    }

    private static AuditEvent eventOf(String action, String token, MountStatus mount) {
        return AuditEntries.of(
                AuditEvent.Kind.USE,
                token,
                action,
                mount.getSource(),
                mount.getHost() + ":" + mount.getDirectory(),
                null);
    }

    List<MountStatus> reporting() {
        return mounts.asMap().values().stream()
                .filter(heard -> !isSilent(heard))
                .map(Heard::status)
                .sorted(BY_PLACE)
                .toList();
    }

    /** The silent ones come without rates, which are no longer true, and with only their busiest job. */
    List<MountStatus> all() {
        return mounts.asMap().values().stream()
                .map(heard -> isSilent(heard)
                        ? heard.status.toBuilder()
                                .clearTraffic()
                                .clearFailures()
                                .clearReaders()
                                .addAllReaders(Iterables.limit(heard.status.getReadersList(), 1))
                                .setSilentSeconds(ticks.get() - heard.atTick)
                                .build()
                        : heard.status)
                .sorted(BY_PLACE)
                .toList();
    }

    private boolean isSilent(Heard heard) {
        return ticks.get() - heard.atTick >= silentAfterTicks;
    }
}
