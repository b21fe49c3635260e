package io.runix.common.rpc;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Message;
import io.grpc.Context;
import io.grpc.ForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.runix.common.config.Quantities;
import io.runix.common.model.Failure;
import io.runix.common.model.RunixException;
import io.runix.common.rpc.ConnectionGate.Connection;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the bytes of all calls under way: a request from its first byte until it is answered, and a reply until it is
 * sent. Past the bound, the connection that holds the most is closed. Every call is safe to repeat, and its caller does.
 */
final class MessageBudget implements ServerInterceptor {
    /** Its headers, its objects and its thread. */
    private static final int CALL_BYTES = 4 << 10;
    /** A connection that holds no more than this is never closed, so reports and lookups get through. */
    private static final int SPARED_BYTES = 16 << 10;

    private static final Context.Key<CallBytes> CALL = Context.key("runix-call-bytes");

    private final ConnectionGate gate;
    private final long limitBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    MessageBudget(ConnectionGate gate, long limitBytes) {
        this.gate = gate;
        this.limitBytes = limitBytes;
    }

    /** Half of a master's direct memory, or less if the heap could not hold the parsed requests. */
    static long usualBytes() {
        return Math.clamp(Runtime.getRuntime().maxMemory() / 4, 2L * Channels.MAX_MESSAGE_BYTES, 128 << 20);
    }

    long heldBytes() {
        return heldBytes.get();
    }

    /** The same method, whose requests are counted as objects before they become any. */
    static <Q, R> MethodDescriptor<Q, R> weighing(MethodDescriptor<Q, R> method) {
        MethodDescriptor.Marshaller<Q> parser = method.getRequestMarshaller();
        Q empty = requireNonNull(((MethodDescriptor.PrototypeMarshaller<Q>) parser).getMessagePrototype());
        return method.toBuilder()
                .setRequestMarshaller(new MethodDescriptor.Marshaller<>() {
                    @Override
                    public InputStream stream(Q request) {
                        return parser.stream(request);
                    }

                    @Override
                    public Q parse(InputStream request) {
                        CallBytes call = CALL.get();
                        return call == null || call.trusted
                                ? parser.parse(request)
                                : call.admit(request, ((Message) empty).getDescriptorForType())
                                        .map(parser::parse)
                                        .orElse(empty);
                    }
                })
                .build();
    }

    /** A trusted caller is a daemon, whose large requests count only by their bytes. */
    ServerStreamTracer newTracer(Connection connection, boolean trusted) {
        CallBytes call = new CallBytes(connection, trusted);
        call.add(CALL_BYTES);
        return call;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        CallBytes bytes = CALL.get();
        return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
            private boolean refused;

            @Override
            public void onMessage(Q request) {
                StatusRuntimeException refusal = bytes.refusal;
                if (refusal == null) {
                    super.onMessage(request);
                } else if (!refused) {
                    refused = true;
                    call.close(refusal.getStatus(), requireNonNull(refusal.getTrailers()));
                }
            }

            // The answer is worked out in here, and keeps the request even if the caller has left.
            @Override
            public void onHalfClose() {
                if (refused) {
                    return;
                }
                bytes.setAnswering(true);
                try {
                    super.onHalfClose();
                } finally {
                    bytes.setAnswering(false);
                }
            }
        };
    }

    private synchronized void shed() {
        long staying = heldBytes.get();
        Connection largest = null;
        long largestBytes = SPARED_BYTES;
        for (Connection connection : gate.authenticated()) {
            long bytes = connection.heldBytes.get();
            if (connection.isDropped()) {
                staying -= bytes;
            } else if (bytes > largestBytes) {
                largest = connection;
                largestBytes = bytes;
            }
        }
        if (largest != null && staying > limitBytes) {
            gate.warn("holds over " + Quantities.formatBytes(limitBytes)
                    + " of requests and replies, and closes the connection with the most");
            largest.drop();
        }
    }

    private final class CallBytes extends ServerStreamTracer {
        private final Connection connection;
        private final boolean trusted;
        private @Nullable StatusRuntimeException refusal;
        private long bytes;
        private long countedBytes;
        private boolean open = true;
        private boolean answering;

        CallBytes(Connection connection, boolean trusted) {
            this.connection = connection;
            this.trusted = trusted;
        }

        /** Empty if the request must not be parsed. The listener then refuses the call. */
        Optional<InputStream> admit(InputStream request, Descriptor type) {
            try {
                byte[] wire = request.readAllBytes();
                long objectBytes = ParsedSize.of(wire, type);
                if (objectBytes > limitBytes / 2) {
                    refusal = Rpc.toStatus(
                            new RunixException(Failure.LIMIT, "the request has too many parts: send fewer at a time"));
                } else if (objectBytes > SPARED_BYTES && heldBytes.get() + objectBytes > limitBytes) {
                    // To its caller this is no answer, so it comes again.
                    refusal = Status.UNAVAILABLE.asRuntimeException(new Metadata());
                } else {
                    add(objectBytes);
                    return Optional.of(new ByteArrayInputStream(wire));
                }
            } catch (IOException e) {
                refusal = Rpc.toStatus(
                        new RunixException(Failure.INVALID, "the request cannot be read: " + e.getMessage()));
            }
            return Optional.empty();
        }

        @Override
        public Context filterContext(Context context) {
            return context.withValue(CALL, this);
        }

        @Override
        public void inboundWireSize(long received) {
            add(received);
        }

        @Override
        public void outboundWireSize(long queued) {
            add(queued);
        }

        @Override
        public synchronized void streamClosed(Status status) {
            open = false;
            recount();
        }

        synchronized void setAnswering(boolean now) {
            answering = now;
            recount();
        }

        void add(long more) {
            synchronized (this) {
                bytes += more;
                recount();
            }
            if (heldBytes.get() > limitBytes && connection.heldBytes.get() > SPARED_BYTES) {
                shed();
            }
        }

        private void recount() {
            long change = (open || answering ? bytes : 0) - countedBytes;
            if (change != 0) {
                countedBytes += change;
                connection.heldBytes.addAndGet(change);
                heldBytes.addAndGet(change);
            }
        }
    }
}
