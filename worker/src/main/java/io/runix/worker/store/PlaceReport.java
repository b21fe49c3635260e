package io.runix.worker.store;

import io.runix.common.metrics.BucketTraffic;
import io.runix.common.model.Location;
import io.runix.proto.PlaceUse;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Answers the leader's questions about the counted places. */
record PlaceReport(Tiers tiers, PlaceAccounts accounts, BucketTraffic traffic) {
    private record Candidate(Segment segment, boolean expendable, long usedAt) {}

    List<PlaceUse> uses(Map<PlaceAccounts.Account, Long> endangeredBytes) {
        return accounts.all().stream()
                .map(account -> traffic.useOf(account.place)
                        .setCachedBytes(account.cachedBytes())
                        .setEvictedBytes(account.evictedBytes.sum())
                        .setHits(account.hits.sum())
                        .setHitBytes(account.hitBytes.sum())
                        .setEndangeredBytes(endangeredBytes.getOrDefault(account, 0L))
                        .build())
                .toList();
    }

    /** An estimate of what a warm job would push out: it follows the policy's order, and takes no lock. */
    Map<PlaceAccounts.Account, Long> endangeredBy(Location warmed, long bytes) {
        ShareAccount own = tiers.shares.of(warmed);
        long overLimit = own.limitBytes() == 0 ? 0 : own.usedBytes.get() + bytes - own.limitBytes();
        long lacking = bytes
                - tiers.directories().stream()
                        .mapToLong(TierDirectory::freeBytes)
                        .sum();
        if (lacking <= 0 && overLimit <= 0) {
            return Map.of();
        }
        Map<ShareAccount, Long> taken = new HashMap<>();
        Map<PlaceAccounts.Account, Long> endangered = new HashMap<>();
        for (Iterator<Segment> each = coldestFirst(); each.hasNext() && (lacking > 0 || overLimit > 0); ) {
            Segment segment = each.next();
            ShareAccount share = segment.usage.share;
            long size = segment.usage.bytes();
            List<PlaceAccounts.Account> owners = accounts.covering(segment.sharedPrefix());
            boolean mayGo = share.equals(own)
                    || (lacking > Math.max(overLimit, 0) && share.canSpare(taken.getOrDefault(share, 0L) + size));
            if (mayGo && owners.stream().noneMatch(owner -> owner.place.equals(warmed))) {
                taken.merge(share, size, Long::sum);
                owners.forEach(owner -> endangered.merge(owner, size, Long::sum));
                lacking -= size;
                overLimit -= share.equals(own) ? size : 0;
            }
        }
        return endangered;
    }

    private Iterator<Segment> coldestFirst() {
        return tiers.current().stream()
                .filter(segment -> !segment.usage.isPinned())
                .map(segment -> new Candidate(segment, segment.usage.isExpendable(), segment.usage.usedAt))
                .sorted(Comparator.comparing((Candidate each) -> !each.expendable)
                        .thenComparingLong(Candidate::usedAt))
                .map(Candidate::segment)
                .iterator();
    }
}
