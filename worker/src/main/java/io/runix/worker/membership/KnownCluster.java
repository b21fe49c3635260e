package io.runix.worker.membership;

import io.runix.common.access.NamedTokens;
import io.runix.common.access.TokenTable;
import io.runix.common.cluster.ClusterMap;
import io.runix.common.model.Failure;
import io.runix.common.model.Location;
import io.runix.common.model.RunixException;
import io.runix.proto.ClusterView;
import io.runix.proto.CountedPlaces;
import io.runix.proto.Share;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The last view that a master gave. It stays good for as long as none answers, but its pins and tokens still expire. */
public final class KnownCluster implements Supplier<ClusterMap>, NamedTokens {
    /** Is told the rules every second. */
    public interface Cache {
        void follow(Set<Location> pins, List<Share> shares, CountedPlaces counted);
    }

    private final String workerId;
    private final RulesFile rules;
    private final Cache cache;
    private volatile TokenTable tokens;
    private volatile boolean heard;
    private volatile ClusterMap map = ClusterMap.EMPTY;
    private long timesTold;

    public KnownCluster(String workerId, RulesFile rules, Cache cache) {
        this.workerId = workerId;
        this.rules = rules;
        this.cache = cache;
        tokens = new TokenTable(rules.tokens());
    }

    @Override
    public TokenTable table() {
        return tokens;
    }

    @Override
    public void catchUp() {
        if (!heard) {
            throw new RunixException(
                    Failure.UNAVAILABLE, "the worker " + workerId + " has not yet heard of this token from a master");
        }
    }

    @Override
    public ClusterMap get() {
        return map;
    }

    /** Takes a view that a master sent of its own accord, or only the id of one that it has sent before. Returns the id of the view that holds now. */
    public synchronized long told(ClusterView sent) {
        ClusterView view = sent.getId() != 0 && sent.getWorkersCount() == 0 ? map.view() : sent;
        // One that was overtaken on its way must not bring a revoked token back. A report mends whatever else it says.
        if (!view.equals(ClusterView.getDefaultInstance())
                && view.getTokens().getVersion() >= tokens.tokens().getVersion()) {
            timesTold++;
            accept(view);
        }
        return map.view().getId();
    }

    /** Takes the view that a report brings back, unless one was sent meanwhile: that one may be newer. */
    void ask(Supplier<ClusterView> report) {
        long timesToldBefore;
        synchronized (this) {
            timesToldBefore = timesTold;
        }
        ClusterView view = report.get();
        synchronized (this) {
            if (timesTold == timesToldBefore) {
                accept(view);
            }
        }
    }

    private void accept(ClusterView view) {
        map = map.updatedTo(view);
        tokens = tokens.updatedTo(view.getTokens());
        heard = true;
        rules.keep(view.getPinsList(), map.sharesOf(workerId).orElse(rules.shares()), tokens.tokens());
        applyRules();
    }

    synchronized void applyRules() {
        cache.follow(rules.pins(), rules.shares(), map.view().getCounted());
    }
}
