package io.runix.csi;

import io.grpc.BindableService;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** Calls over sockets in the file system, whose directories say who may make them. */
public final class UnixSockets {
    private static final EventLoopGroup LOOP =
            new MultiThreadIoEventLoopGroup(1, new DefaultThreadFactory("sockets", true), NioIoHandler.newFactory());

    static {
        // gRPC sets an option of TCP on every connection, and Netty would warn of it each time.
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.io.netty.bootstrap", "error");
    }

    private UnixSockets() {}

    /** Each call gets a platform thread, since it can wait in the kernel for a mount. */
    static Closeable serve(Path socket, List<BindableService> services) throws IOException {
        Files.deleteIfExists(socket);
        NettyServerBuilder builder = NettyServerBuilder.forAddress(UnixDomainSocketAddress.of(socket))
                .channelType(NioServerDomainSocketChannel.class)
                .bossEventLoopGroup(LOOP)
                .workerEventLoopGroup(LOOP);
        services.forEach(builder::addService);
        Server server = builder.build().start();
        return () -> {
            Files.deleteIfExists(socket);
            server.shutdownNow();
        };
    }

    /** On a connection of its own, so that no pause after a failure delays it. Fails with gRPC's own exception. */
    public static <Q, R> R call(Path socket, MethodDescriptor<Q, R> method, Q request, Duration limit) {
        ManagedChannel channel = NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(socket))
                .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
                .eventLoopGroup(LOOP)
                .overrideAuthority("localhost")
                .usePlaintext()
                .build();
        try {
            return ClientCalls.blockingUnaryCall(
                    channel, method, CallOptions.DEFAULT.withDeadlineAfter(limit), request);
        } finally {
            channel.shutdownNow();
        }
    }
}
