package io.runix.common.rpc;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.BindableService;
import io.grpc.Codec;
import io.grpc.DecompressorRegistry;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerStreamTracer;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.runix.common.access.AccessCheck;
import io.runix.common.access.AccessRight;
import io.runix.common.access.Caller;
import io.runix.common.config.Bounds;
import io.runix.common.model.Address;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.logging.Level;
import java.util.logging.Logger;

/** A gRPC listener that checks tokens. Each call gets a virtual thread, so services may block. */
public final class RpcServer implements AutoCloseable {
    private static final int MAX_CALLS_PER_CONNECTION = 1024;
    private static final int MAX_LOOPS = 32;

    /** It would log a stack trace for each bad handshake, and so let anyone fill the disk. The field keeps the level. */
    private static final Logger CONNECTION_LOG = Logger.getLogger("io.grpc.netty.NettyServerTransport.connections");

    static {
        CONNECTION_LOG.setLevel(Level.WARNING);
    }

    private final Server server;
    private final EventLoopGroup loops;

    private RpcServer(Server server, EventLoopGroup loops) {
        this.server = server;
        this.loops = loops;
    }

    /** With the usual bounds. */
    public static RpcServer start(
            Address address, AccessCheck accessCheck, MeterRegistry metrics, List<? extends BindableService> services) {
        return start(address, accessCheck, Bounds.USUAL, metrics, services);
    }

    /** Port 0 takes a free one. */
    public static RpcServer start(
            Address address,
            AccessCheck accessCheck,
            Bounds bounds,
            MeterRegistry metrics,
            List<? extends BindableService> services) {
        ConnectionGate gate = new ConnectionGate(address, bounds);
        MessageBudget budget = new MessageBudget(gate, MessageBudget.usualBytes());
        Gauge.builder("runix.rpc.held.bytes", budget::heldBytes)
                .description("Requests and replies of the calls under way")
                .register(metrics);
        NettyServerBuilder builder = NettyServerBuilder.forAddress(accessCheck.listenAddress(address))
                .channelFactory(() -> GatedServerChannel.open(gate))
                .withOption(ChannelOption.SO_BACKLOG, ConnectionGate.BACKLOG)
                .executor(Executors.newVirtualThreadPerTaskExecutor())
                .maxInboundMetadataSize(ConnectionGate.MAX_HEADER_BYTES)
                .maxInboundMessageSize(Channels.MAX_MESSAGE_BYTES)
                // No caller compresses, and a compressed request would be larger than the budget counts.
                .decompressorRegistry(DecompressorRegistry.emptyInstance().with(Codec.Identity.NONE, false))
                .maxConcurrentCallsPerConnection(MAX_CALLS_PER_CONNECTION)
                .keepAliveTime(ConnectionGate.SILENCE_SECONDS, SECONDS)
                .keepAliveTimeout(ConnectionGate.SILENCE_SECONDS, SECONDS)
                .permitKeepAliveTime(Channels.KEEP_ALIVE_SECONDS / 2, SECONDS)
                .addStreamTracerFactory(new ServerStreamTracer.Factory() {
                    @Override
                    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
                        ConnectionGate.Connection connection = ConnectionGate.connectionBeingRead();
                        Caller caller = accessCheck.find(headers.get(Rpc.TOKEN));
                        connection.called(caller != null);
                        return budget.newTracer(connection, caller != null && caller.hasEverywhere(AccessRight.DAEMON));
                    }
                })
                .intercept(new CallTimer(metrics))
                .intercept(new TokenCheck(accessCheck))
                // The last one sees a request first.
                .intercept(budget);
        accessCheck.tls(GrpcSslContexts::configure).ifPresent(builder::sslContext);
        services.forEach(builder::addService);
        EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
                Math.min(Runtime.getRuntime().availableProcessors(), MAX_LOOPS),
                new DefaultThreadFactory("rpc-server", true),
                NioIoHandler.newFactory());
        try {
            return new RpcServer(
                    builder.bossEventLoopGroup(loops)
                            .workerEventLoopGroup(loops)
                            .build()
                            .start(),
                    loops);
        } catch (IOException e) {
            var _ = loops.shutdownGracefully(0, 1, SECONDS);
            throw accessCheck.bound(address).cannotListen(e);
        }
    }

    public int port() {
        return server.getPort();
    }

    @Override
    public void close() {
        try {
            server.shutdownNow().awaitTermination(5, SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        var _ = loops.shutdownGracefully(0, 1, SECONDS);
    }
}
