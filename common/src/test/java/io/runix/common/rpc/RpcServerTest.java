package io.runix.common.rpc;

import static io.runix.testing.Eventually.eventually;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.io.Closer;
import com.google.common.util.concurrent.Uninterruptibles;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.runix.common.access.AccessCheck;
import io.runix.common.access.Credentials;
import io.runix.common.access.TokenFiles;
import io.runix.common.config.AccessConfig;
import io.runix.common.model.Address;
import io.runix.proto.AddMasterRequest;
import io.runix.proto.ClusterView;
import io.runix.proto.MasterDescription;
import io.runix.proto.MastersGrpc;
import io.runix.proto.MembershipGrpc;
import io.runix.proto.MountReport;
import io.runix.proto.MountStatus;
import io.runix.proto.Nothing;
import io.runix.proto.ReaderWaits;
import io.runix.testing.Certificates;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RpcServerTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @TempDir
    Path home;

    @AutoClose
    private final Closer open = Closer.create();

    private final MeterRegistry metrics = new SimpleMeterRegistry();
    private final CountDownLatch mayAnswer = new CountDownLatch(1);
    private final AtomicInteger answering = new AtomicInteger();

    @Test
    void aRenewedCertificateAndAuthorityAreUsedWithoutARestart() throws Exception {
        Certificates used = Certificates.create(home.resolve("used"));
        Certificates next = Certificates.create(home.resolve("next"));
        Path oldAuthority = Files.copy(used.caFile(), home.resolve("old-ca.pem"));
        AccessConfig access = access(new AccessConfig.Tls(used.certificateFile(), used.keyFile(), used.caFile()));
        Address server = serve(access, 0);
        Channels running = channels(TokenFiles.read(access.tokenFile()), used.caFile());
        describe(running, server).get();

        // Half of a renewal must not end the service.
        Files.copy(next.certificateFile(), used.certificateFile(), REPLACE_EXISTING);
        assertThatThrownBy(() -> new AccessCheck(access)).hasMessageContaining("key is that of another certificate");
        Thread.sleep(1100);
        describe(channels(TokenFiles.read(access.tokenFile()), oldAuthority), server)
                .get();

        Files.copy(next.keyFile(), used.keyFile(), REPLACE_EXISTING);
        eventually(() -> describe(channels(TokenFiles.read(access.tokenFile()), next.caFile()), server)
                .get());
        describe(running, server).get();

        Address renewed = serve(access, 0);
        assertThatThrownBy(() -> describe(running, renewed).get()).hasStackTraceContaining("SSLHandshakeException");
        Files.copy(next.caFile(), used.caFile(), REPLACE_EXISTING);
        eventually(() -> describe(running, renewed).get());
    }

    @Test
    void connectionsWithoutATokenAreClosedAndKeepNobodyOut() throws Exception {
        AccessConfig access = access(null);
        Address server = serve(access, 0);
        Channels member = channels(TokenFiles.read(access.tokenFile()), null);
        Future<?> slowCall = send(member, server, 1);
        eventually(() -> assertThat(answering).hasValue(1));

        List<Socket> silent = new ArrayList<>();
        for (int i = 0; i < ConnectionGate.MAX_ANONYMOUS + 100; i++) {
            silent.add(open.register(new Socket(server.host(), server.port())));
        }
        eventually(() -> describe(channels(TokenFiles.read(access.tokenFile()), null), server)
                .get());
        for (Socket early : silent.subList(0, 50)) {
            early.setSoTimeout((int) PATIENCE.toMillis());
            // Returns at the end of the stream.
            assertThat(early.getInputStream().readAllBytes()).hasSizeLessThan(1000);
        }

        mayAnswer.countDown();
        slowCall.get();
    }

    @Test
    void largeRequestsShareOneBudgetEvenAfterTheirCallersLeave() throws Exception {
        AccessConfig access = access(null);
        Address server = serve(access, 0);
        String token = TokenFiles.read(access.tokenFile());
        int requestBytes = 15 << 20;
        int fitting = (int) (MessageBudget.usualBytes() / requestBytes);
        for (int i = 1; i <= fitting; i++) {
            int sent = i;
            Channels caller = channels(token, null);
            var _ = send(caller, server, requestBytes);
            eventually(() -> assertThat(answering).hasValue(sent));
            caller.close();
        }

        eventually(() -> assertThatThrownBy(
                        () -> send(channels(token, null), server, requestBytes).get())
                .as("a failure that callers retry")
                .satisfies(failure -> assertThat(Rpc.reported(failure)).isEmpty())
                .hasMessageNotContaining("DEADLINE"));
        assertThat(answering).hasValue(fitting);
        assertThat(heldBytes()).isLessThanOrEqualTo(MessageBudget.usualBytes() + (2 << 20));
        describe(channels(token, null), server).get();

        mayAnswer.countDown();
        eventually(() -> assertThat(heldBytes()).isZero());
        send(channels(token, null), server, requestBytes).get();
    }

    @Test
    void aRequestOfMillionsOfEmptyPartsIsRefusedUnparsed() throws Exception {
        TokenFiles.create(home.resolve("token"));
        TokenFiles.create(home.resolve("read-token"));
        Address server = serve(new AccessConfig(home.resolve("token"), home.resolve("read-token"), null, false), 0);
        Channels reader = channels(TokenFiles.read(home.resolve("read-token")), null);
        IntFunction<Future<ClusterView>> report = readers -> reader.call(
                server,
                MembershipGrpc.getReportMountMethod(),
                MountReport.newBuilder()
                        .setMount(MountStatus.newBuilder()
                                .addAllReaders(Collections.nCopies(readers, ReaderWaits.getDefaultInstance())))
                        .build(),
                PATIENCE);

        assertThatThrownBy(() -> report.apply(2_000_000).get())
                .satisfies(failure ->
                        assertThat(Rpc.reported(failure).orElseThrow()).hasMessageContaining("too many parts"));

        assertThat(report.apply(1000).get().getId()).isEqualTo(1000);
        eventually(() -> assertThat(heldBytes()).isZero());
    }

    @Test
    void aConnectionThatStaysSilentIsReplaced() throws Exception {
        AccessConfig access = access(null);
        Channels caller = channels(TokenFiles.read(access.tokenFile()), null);
        Address server;
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server = Address.loopback(mute.getLocalPort());
            var _ = describe(caller, server);
            open.register(mute.accept());
        }
        var _ = serve(access, server.port());

        eventually(() -> caller.call(
                        server, MastersGrpc.getDescribeMethod(), Nothing.getDefaultInstance(), Duration.ofSeconds(1))
                .get());
    }

    private long heldBytes() {
        return (long) metrics.get("runix.rpc.held.bytes").gauge().value();
    }

    private AccessConfig access(AccessConfig.Tls tls) throws IOException {
        TokenFiles.create(home.resolve("token"));
        return new AccessConfig(home.resolve("token"), null, tls, false);
    }

    private Address serve(AccessConfig access, int port) {
        RpcRoutes routes = new RpcRoutes()
                .on(MastersGrpc.getDescribeMethod(), _ -> MasterDescription.getDefaultInstance())
                .on(
                        MembershipGrpc.getReportMountMethod(),
                        report -> ClusterView.newBuilder()
                                .setId(report.getMount().getReadersCount())
                                .build())
                .run(MastersGrpc.getAddMasterMethod(), _ -> {
                    answering.incrementAndGet();
                    var _ = Uninterruptibles.awaitUninterruptibly(mayAnswer, PATIENCE);
                });
        RpcServer server = RpcServer.start(Address.loopback(port), new AccessCheck(access), metrics, routes.services());
        open.register(server::close);
        return Address.loopback(server.port());
    }

    private Channels channels(String token, Path caFile) {
        Channels channels = new Channels(new Credentials(token, caFile));
        open.register(channels::close);
        return channels;
    }

    private static Future<?> describe(Channels channels, Address server) {
        return channels.call(server, MastersGrpc.getDescribeMethod(), Nothing.getDefaultInstance(), PATIENCE);
    }

    private static Future<?> send(Channels channels, Address server, int bytes) {
        AddMasterRequest request =
                AddMasterRequest.newBuilder().setAddress("x".repeat(bytes)).build();
        return channels.call(server, MastersGrpc.getAddMasterMethod(), request, PATIENCE);
    }
}
