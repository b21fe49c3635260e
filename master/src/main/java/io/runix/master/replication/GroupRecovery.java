package io.runix.master.replication;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.io.MoreFiles;
import io.runix.common.access.Credentials;
import io.runix.common.config.MasterConfig;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.common.process.LocalDirectories;
import io.runix.master.store.MetadataStore;
import io.runix.master.store.RowScan;
import io.runix.master.store.RowTable;
import io.runix.master.store.StoreDamage;
import io.runix.proto.MasterPeer;
import io.runix.proto.replication.GroupIdentity;
import io.runix.proto.replication.PeerStanding;
import io.runix.proto.replication.StoredCounters;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.jspecify.annotations.Nullable;

/**
 * Turns the directory of a stopped master into a new group of one, with all that its sound files hold. The group has a
 * new id, so no old member can vote in it or append to it, and it remembers the old id for {@link GroupSuccession}.
 * Replacing {@code raft/GROUP} is the one step that takes effect.
 */
public final class GroupRecovery {
    // The lost masters may have gone further than this one, and mounts remember the numbers that those gave them.
    private static final long SKIPPED_TERMS = 1L << 20;
    private static final long SKIPPED_ENTRIES = 1L << 32;
    private static final long SKIPPED_INODES = 1L << 30;

    private static final int REMEMBERED_GROUPS = 16;
    private static final Duration ASK_LIMIT = Duration.ofSeconds(5);

    private final MasterConfig config;
    private final Path tables;
    private final RaftDirectory directory;
    private final DirectoryStamp stamp;
    private final List<String> notes = new ArrayList<>();
    private long term;

    private GroupRecovery(MasterConfig config, Path tables) {
        this.config = config;
        this.tables = tables;
        stamp = new DirectoryStamp(config.directory().toAbsolutePath());
        directory = new RaftDirectory(config.directory());
    }

    /** Returns what to tell the operator. */
    public static String run(MasterConfig config, Path tables, Function<Path, MetadataStore> openStore)
            throws IOException {
        return new GroupRecovery(config, tables).run(openStore);
    }

    private String run(Function<Path, MetadataStore> openStore) throws IOException {
        if (directory.storedGroupIds().isEmpty()) {
            throw new RunixException(
                    Failure.INVALID, config.directory() + " holds no state of a group: recover from another master");
        }
        DirectoryStamp.claim(config.directory());
        GroupIdentity old = oldIdentity();
        Path scratch = config.directory().resolve("recovery");
        try (PeerCalls peers = new PeerCalls(Credentials.from(config.access()));
                FileChannel lock =
                        FileChannel.open(Files.createDirectories(tables).resolve("LOCK"), CREATE, WRITE)) {
            if (lock.tryLock() == null) {
                throw new RunixException(Failure.CONFLICT, "master " + config.id() + " is running: stop it first");
            }
            List<PeerStanding> answering = askOthers(peers, old.getId());
            LocalDirectories.delete(scratch);
            try (MetadataStore store =
                    openStore.apply(Files.createDirectories(scratch).resolve("tables"))) {
                fill(store, old.getId(), scratch);
                long reached = store.index();
                requireNoneAhead(peers, answering, reached);
                found(store, old);
                LocalDirectories.delete(tables);
                notes.add("Master " + config.id() + " is now a group of one, with the state up to log index " + reached
                        + ". Start it, add the other masters with 'runix cluster add-master', and run 'runix sync'.");
            } finally {
                LocalDirectories.delete(scratch);
            }
        }
        return String.join("\n", notes);
    }

    private GroupIdentity oldIdentity() throws IOException {
        try {
            return directory.identity();
        } catch (StoreDamage e) {
            return GroupIdentity.newBuilder()
                    .setId(directory.storedGroupIds().getFirst())
                    .build();
        }
    }

    /** Returns the other members that answer. Refuses if the group could go on without this. */
    private List<PeerStanding> askOthers(PeerCalls peers, String groupId) throws IOException {
        List<MasterPeer> members = directory.lastKnownMembers(groupId);
        if (members.isEmpty()) {
            if (config.group().isEmpty()) {
                throw new RunixException(
                        Failure.INVALID,
                        config.directory()
                                + " no longer tells who the other masters are, so none could be asked whether"
                                + " the group lives: list all its masters under 'group' in the settings, or only this one"
                                + " if it was alone, and run this again");
            }
            members = GroupFounding.foundersOf(config);
        }
        List<PeerStanding> answering = new ArrayList<>();
        for (var asked : members.stream()
                .filter(peer -> !peer.getId().equals(config.id()))
                .map(peer -> peers.ask(peer.getAddress(), ASK_LIMIT))
                .toList()) {
            PeerStanding standing = asked.join();
            if (standing.getFormerGroupIdsList().contains(groupId)) {
                throw new RunixException(
                        Failure.CONFLICT,
                        "the group was recovered from master "
                                + standing.getSelf().getId()
                                + " already: start this one, and add it with 'runix cluster add-master'");
            }
            if (standing.getGroupId().equals(groupId) && !standing.getRetired()) {
                answering.add(standing);
            }
        }
        int voters = answering.size() + (directory.isWithdrawn() ? 0 : 1);
        if (answering.stream().anyMatch(PeerStanding::hasLeaderIndex)
                || (!answering.isEmpty() && voters > members.size() / 2)) {
            throw new RunixException(
                    Failure.CONFLICT,
                    "the group has a majority, since "
                            + answering.stream()
                                    .map(other -> other.getSelf().getId())
                                    .toList()
                            + " of its " + members.size() + " masters answer: start this one as usual");
        }
        return answering;
    }

    /** By Raft's order of logs. The first release tells only what it has applied. */
    private void requireNoneAhead(PeerCalls peers, List<PeerStanding> answering, long reached) {
        for (PeerStanding other : answering) {
            long applied = peers.description(other.getSelf().getAddress()).getAppliedIndex();
            boolean laterLog = other.getLastLogTerm() > term
                    || (other.getLastLogTerm() == term && other.getLastLogIndex() > reached);
            if ((applied > reached || laterLog) && !other.getUnfit()) {
                throw new RunixException(
                        Failure.CONFLICT,
                        "master " + other.getSelf().getId() + " has reached log index "
                                + Math.max(applied, other.getLastLogIndex()) + ", and this one only " + reached
                                + ": recover from that one");
            }
        }
    }

    /** From the tables, or else from the snapshot, or else from nothing, and then from the log. */
    private void fill(MetadataStore store, String groupId, Path scratch) throws IOException {
        RaftCheckpoints checkpoints =
                new RaftCheckpoints(Files.createDirectories(directory.snapshots(groupId)), new DamageReport());
        checkpoints.rescan();
        SnapshotInfo snapshot = checkpoints.getLatestSnapshot();
        List<@Nullable Path> sources = new ArrayList<>();
        if (Files.exists(tables.resolve("CURRENT"))) {
            sources.add(linkTables(scratch.resolve("linked")));
        }
        if (snapshot != null) {
            sources.add(checkpoints.pathOf(snapshot.getTermIndex()));
            term = snapshot.getTerm();
        }
        sources.add(null);
        for (Path source : sources) {
            if (load(store, source, scratch.resolve("check"))) {
                String loss = replay(store, groupId);
                if (store.index() >= (snapshot == null ? 0 : snapshot.getIndex())) {
                    if (loss != null) {
                        notes.add("The log is damaged (" + loss + "), so any entries after index " + store.index()
                                + " are lost.");
                    }
                    return;
                }
            }
        }
        throw new RunixException(
                Failure.INVALID,
                config.directory() + " holds no sound copy of the state. " + String.join(" ", notes)
                        + " Recover from another master. If there is none, move the directory away and start with an"
                        + " empty one: every file is in the bucket, and modes, times and pins come back from a saved state");
    }

    /** Without the lock file, since closing any descriptor of that would give up the lock. */
    private Path linkTables(Path target) throws IOException {
        Files.createDirectories(target);
        for (Path file : MoreFiles.listFiles(tables)) {
            if (!file.endsWith("LOCK")) {
                Files.createLink(target.resolve(file.getFileName()), file);
            }
        }
        return target;
    }

    private boolean load(MetadataStore store, @Nullable Path source, Path check) throws IOException {
        try {
            store.restore(source);
            LocalDirectories.delete(check);
            store.checkpoint(check);
            for (Path file : MoreFiles.listFiles(check)) {
                if (RaftCheckpoints.isTable(file)) {
                    StoreDamage.checkTable(file);
                }
            }
            return true;
        } catch (IOException | RunixException e) {
            if (StoreDamage.behind(e).isEmpty()) {
                throw e;
            }
            notes.add("A damaged copy is left out (" + StoreDamage.behind(e).get() + ").");
            return false;
        }
    }

    /**
     * Also applies what this master never heard to be committed, since the lost leader may have acknowledged it. Returns
     * the damage that it stopped at, if any.
     */
    private @Nullable String replay(MetadataStore store, String groupId) throws IOException {
        String loss = null;
        AtomicLong lastIndex = new AtomicLong(-1);
        for (Path segment : directory.segments(groupId)) {
            long before = store.index();
            lastIndex.accumulateAndGet(RaftDirectory.namedEnd(segment), Math::max);
            try {
                RaftLogSegment.read(segment, entry -> {
                    term = Math.max(term, entry.getTerm());
                    lastIndex.accumulateAndGet(entry.getIndex(), Math::max);
                    if (entry.getIndex() == store.index() + 1) {
                        StoreStateMachine.apply(store, entry, stamp);
                    }
                });
                // Damage in an earlier segment did no harm if this one continues the state.
                loss = store.index() > before ? null : loss;
            } catch (StoreDamage e) {
                loss = e.getMessage();
            }
        }
        return loss == null && lastIndex.get() > store.index() ? "it has a hole before index " + lastIndex : loss;
    }

    private void found(MetadataStore store, GroupIdentity old) throws IOException {
        TermIndex start = TermIndex.valueOf(term + SKIPPED_TERMS, store.index() + SKIPPED_ENTRIES);
        store.apply(start.getIndex(), (view, batch) -> {
            // Every mount's cursor now lies before the feed, which makes it compare all that it has cached.
            try (RowScan feed = view.scan(RowTable.FEED.key(), RowTable.end(RowTable.FEED.key()))) {
                for (; feed.hasRow(); feed.next()) {
                    batch.delete(feed.key());
                }
            }
            StoredCounters counters = Objects.requireNonNullElse(
                    view.get(RowTable.COUNTERS.key(), StoredCounters.parser()), StoredCounters.getDefaultInstance());
            batch.put(
                    RowTable.COUNTERS.key(),
                    counters.toBuilder()
                            .setFeedRows(0)
                            .setFeedFloor(start.getIndex())
                            .setLastInode(counters.getLastInode() + SKIPPED_INODES)
                            .build());
            return counters;
        });
        stamp.raise();
        String groupId = UUID.randomUUID().toString();
        directory.create(groupId, start.getTerm());
        new RaftCheckpoints(directory.snapshots(groupId), new DamageReport()).take(store, start);
        directory.setIdentity(GroupIdentity.newBuilder()
                .setId(groupId)
                .addFounders(GroupFounding.selfOf(config))
                .addAllFormerIds(Stream.concat(Stream.of(old.getId()), old.getFormerIdsList().stream())
                        .limit(REMEMBERED_GROUPS)
                        .toList())
                .build());
    }
}
