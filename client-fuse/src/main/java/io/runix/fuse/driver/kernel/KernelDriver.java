package io.runix.fuse.driver.kernel;

import com.google.common.util.concurrent.Uninterruptibles;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.runix.common.config.HostResources;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.fuse.calls.PendingCalls;
import io.runix.fuse.driver.kernel.FuseStructs.Feature;
import io.runix.fuse.driver.kernel.FuseStructs.Opcode;
import io.runix.fuse.fs.Errno;
import io.runix.fuse.fs.FileSystem;
import io.runix.fuse.fs.KernelNotifier;
import io.runix.fuse.linux.PageTailFault;
import io.runix.fuse.linux.SharedMemory;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.slf4j.LoggerFactory;

/**
 * Serves a mount that another process made and holds, from its start or from where an earlier process died.
 *
 * <p>The thread that receives a request answers it. A stateful file system can take long over that, so there the last
 * idle thread starts another before it goes to work. Only the header of such a request goes into the journal: that is
 * enough for the next process to fail it, and what the request would have changed died with this one.
 */
public final class KernelDriver {

    private static final int MAX_WAITING_THREADS = 256;
    private static final int MAX_IDLE_THREADS = 8;
    /** The buffers of those threads take this share of the memory at most. */
    private static final int BUFFERS_SHARE = 8;

    private static final int PAGE_BYTES = 4096;
    private static final Duration NOTIFICATION_PATIENCE = Duration.ofSeconds(30);

    private final RequestJournal journal;
    private final int descriptors;
    private final int threads;
    private final DeviceNotifier notifier;
    private final boolean alwaysReplay;
    private final Semaphore threadsLeft = new Semaphore(MAX_WAITING_THREADS);
    /** A stateful request holds one permit while it is dispatched, and a pause holds all. */
    private final Semaphore working = new Semaphore(MAX_WAITING_THREADS, true);

    private volatile BooleanSupplier isLocking = () -> false;
    private final AtomicInteger idleThreads = new AtomicInteger();
    private boolean followsPause;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    /**
     * @param descriptors of {@code /dev/fuse}
     * @param waitingReads how many threads of a file system that is not stateful can be waiting for a disk or a worker
     * @param alwaysReplay use the journal even where the kernel can resend requests
     */
    public KernelDriver(List<Integer> descriptors, int waitingReads, Path journal, boolean alwaysReplay) {
        this(
                descriptors.stream().<FuseDevice>map(FuseDevice.Descriptor::new).toList(),
                waitingReads,
                SharedMemory.map(journal, 0, RequestJournal.BYTES),
                alwaysReplay,
                PageTailFault.mayBeInThisKernel());
    }

    KernelDriver(
            List<FuseDevice> devices,
            int waitingReads,
            ByteBuffer journalMemory,
            boolean alwaysReplay,
            boolean leaksPageTails) {
        this.alwaysReplay = alwaysReplay;
        journal = new RequestJournal(journalMemory, devices);
        notifier = new DeviceNotifier(devices.getFirst(), leaksPageTails);
        descriptors = devices.size();
        // The rest of the slots are for requests that other threads answer.
        threads = Math.min(descriptors + waitingReads, RequestJournal.SLOTS / 4);
    }

    public KernelNotifier notifier() {
        return notifier;
    }

    /**
     * For a process that is about to end. A notification can wait in the kernel for a page whose READ is unanswered, and no signal ends
     * that wait: the process, and its container, would stay until another server answers.
     */
    public void endNotifications() {
        var _ = notifier.pause(NOTIFICATION_PATIENCE);
    }

    /** Likewise, for a step that may end the process. */
    public void withoutNotifications(Runnable step) {
        if (!notifier.pause(NOTIFICATION_PATIENCE)) {
            throw new RunixException(Failure.CONFLICT, "the kernel is slow to take a change: try again later");
        }
        try {
            step.run();
        } finally {
            notifier.resume();
        }
    }

    /**
     * Runs a step while no request of a stateful file system is under way. Those that arrive meanwhile have done nothing, so the step can
     * end the process, and the next one can call {@link #resendAfterPause}. Fails as CONFLICT, with the reason, if that is not possible.
     */
    public void whilePaused(Duration patience, Runnable step) {
        if (!canResend()) {
            throw new RunixException(
                    Failure.CONFLICT,
                    "a writable mount can pass requests on only from Linux 6.9: unmount it, and mount it again");
        }
        if (!Uninterruptibles.tryAcquireUninterruptibly(working, MAX_WAITING_THREADS, patience)) {
            throw new RunixException(
                    Failure.CONFLICT,
                    "a call on it has been under way for " + patience.toSeconds() + " s: try again later");
        }
        try {
            if (isLocking.getAsBoolean()) {
                throw new RunixException(Failure.CONFLICT, "a process waits for a lock on it: try again later");
            }
            step.run();
        } finally {
            working.release(MAX_WAITING_THREADS);
        }
    }

    /** In place of failing what the last process left unanswered. It comes before {@link #start}. */
    public void resendAfterPause() {
        followsPause = true;
    }

    private boolean canResend() {
        return !alwaysReplay && (journal.features() & Feature.HAS_RESEND) != 0;
    }

    /** Returns once requests are being answered. The future ends when the file system is unmounted. */
    public CompletableFuture<Void> start(FileSystem fs, PendingCalls calls, MeterRegistry metrics) {
        Gauge.builder("runix.mount.pending.requests", () -> Math.max(journal.inUse() - idleThreads.get(), 0))
                .description("Requests that wait for a master or a worker")
                .register(metrics);
        List<FuseRequest> unanswered = journal.recover();
        (fs.isStateful() ? Handshake.WRITABLE : fs.wantsOpens() ? Handshake.READ_ONLY_LARGE : Handshake.READ_ONLY)
                .completeOnce(journal, HostResources.OWN.memoryBytes() / BUFFERS_SHARE / MAX_WAITING_THREADS);
        Dispatcher dispatcher = new Dispatcher(fs, journal.features(), calls);
        if (fs.isStateful()) {
            isLocking = dispatcher::isLocking;
            if (followsPause && notifier.resend()) {
                unanswered.forEach(FuseRequest::finish);
                unanswered.clear();
            }
            for (FuseRequest request : unanswered) {
                long node = request.node();
                if (request.opcode() == Opcode.RELEASE) {
                    fs.changes()
                            .ifPresent(changes -> Thread.startVirtualThread(
                                    () -> changes.locking().releasedEarlier(node)));
                }
                request.fail(Errno.EIO);
            }
            addWaitingThread(dispatcher);
            return ended;
        }
        if (!unanswered.isEmpty()) {
            resume(unanswered, dispatcher);
        }
        for (int i = 0; i < threads; i++) {
            int device = i % descriptors;
            startThread(() -> serve(dispatcher, device));
        }
        return ended;
    }

    private void resume(List<FuseRequest> unanswered, Dispatcher dispatcher) {
        boolean resent = canResend() && notifier.resend();
        LoggerFactory.getLogger(KernelDriver.class)
                .info(
                        "{} unanswered requests are {}",
                        unanswered.size(),
                        resent ? "resent" : "replayed from the journal");
        for (FuseRequest request : unanswered) {
            // A FORGET may have been applied already, and a second time would free a node that is in use.
            if (resent || request.opcode() == Opcode.FORGET || request.opcode() == Opcode.BATCH_FORGET) {
                request.finish();
            } else {
                dispatcher.dispatch(request);
            }
        }
    }

    private void startThread(Runnable loop) {
        idleThreads.incrementAndGet();
        Thread.ofPlatform()
                .name("fuse")
                .daemon()
                .uncaughtExceptionHandler((_, failure) -> ended.completeExceptionally(failure))
                .start(loop);
    }

    private void serve(Dispatcher dispatcher, int device) {
        SlotKeeper slots = new SlotKeeper(journal);
        for (FuseRequest request = slots.next(); request.receive(device); request = slots.next()) {
            dispatcher.dispatch(request);
        }
        ended.complete(null);
    }

    private void addWaitingThread(Dispatcher dispatcher) {
        if (threadsLeft.tryAcquire()) {
            startThread(() -> serveWaiting(dispatcher));
        }
    }

    private void serveWaiting(Dispatcher dispatcher) {
        int device = (int) (Thread.currentThread().threadId() % descriptors);
        // Shared, since the threads that talk to workers fill it for a read.
        try (Arena arena = Arena.ofShared()) {
            // A WRITE's bytes start on a page of their own.
            ByteBuffer arguments = arena.allocate(PAGE_BYTES + journal.writeBytes(), PAGE_BYTES)
                    .asSlice(PAGE_BYTES - FuseStructs.WriteIn.BYTES)
                    .asByteBuffer()
                    .order(ByteOrder.nativeOrder());
            do {
                FuseRequest request = journal.take();
                if (!request.receive(device, arguments)) {
                    ended.complete(null);
                    return;
                }
                working.acquireUninterruptibly();
                if (idleThreads.decrementAndGet() == 0) {
                    addWaitingThread(dispatcher);
                }
                dispatcher.dispatch(request);
                working.release();
            } while (idleThreads.getAndUpdate(idle -> Math.min(idle + 1, MAX_IDLE_THREADS)) < MAX_IDLE_THREADS);
        } finally {
            threadsLeft.release();
        }
    }
}
