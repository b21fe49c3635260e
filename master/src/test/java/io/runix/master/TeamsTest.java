package io.runix.master;

import static io.runix.testing.Eventually.eventually;
import static io.runix.testing.Eventually.eventuallyGet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.runix.client.AccessAdmin;
import io.runix.client.CacheAdmin;
import io.runix.client.JobRequest;
import io.runix.client.RunixClient;
import io.runix.client.StateAdmin;
import io.runix.client.masters.MasterClient;
import io.runix.common.access.Credentials;
import io.runix.common.access.TokenFiles;
import io.runix.common.config.Bounds;
import io.runix.common.config.ClientConfig;
import io.runix.common.config.EventsConfig;
import io.runix.common.config.MasterConfig;
import io.runix.common.config.Timeout;
import io.runix.common.metrics.HttpRoute;
import io.runix.common.model.Address;
import io.runix.common.model.Failure;
import io.runix.common.model.Location;
import io.runix.common.model.RunixException;
import io.runix.proto.CapacityRequest;
import io.runix.proto.JobSpec;
import io.runix.proto.JobsGrpc;
import io.runix.proto.ListRequest;
import io.runix.proto.MembershipGrpc;
import io.runix.proto.MonitoringGrpc;
import io.runix.proto.MountReport;
import io.runix.proto.MountStatus;
import io.runix.proto.NamespaceGrpc;
import io.runix.proto.Nothing;
import io.runix.proto.OverviewRequest;
import io.runix.proto.SharesGrpc;
import io.runix.proto.SyncSpec;
import io.runix.proto.Token;
import io.runix.proto.TokensGrpc;
import io.runix.proto.WorkerPeer;
import io.runix.proto.WorkerStatus;
import io.runix.testing.Eventually;
import io.runix.testing.TestPorts;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Named tokens, shares and the audit trail on real masters. */
class TeamsTest {
    private static final AccessAdmin.Rights VISION =
            new AccessAdmin.Rights(List.of(TestGroup.at("a/data")), List.of(), false);

    @TempDir
    Path home;

    private final String nobody = Address.loopback(TestPorts.free()).toString();

    private TestGroup start(String name, int size) throws IOException {
        TestGroup group = new TestGroup(Files.createDirectories(home.resolve(name)), size, null)
                .startAll()
                .awaitUpgraded();
        group.bucket.put("a/data/f", "a/data/sub/g", "a/data2/secret", "secret/f");
        return group;
    }

    private Path fileOf(AccessAdmin.IssuedToken issued) throws IOException {
        return Files.writeString(home.resolve(issued.accessKeyId()), issued.token());
    }

    private static void assertFails(Failure failure, Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        RunixException.class,
                        e -> assertThat(e.failure()).as(e.getMessage()).isEqualTo(failure));
    }

    /** A worker that reports once is soon lost. */
    private void withWorker(TestGroup group, Runnable step) {
        eventually(() -> {
            reportWorker(group);
            step.run();
        });
    }

    private void reportWorker(TestGroup group) {
        group.client.call(
                MembershipGrpc.getReportWorkerMethod(),
                WorkerStatus.newBuilder()
                        .setPeer(WorkerPeer.newBuilder()
                                .setId("w")
                                .setAddress(nobody)
                                .setControlAddress(nobody)
                                .setCapacityBytes(1 << 30))
                        .build());
    }

    @Test
    void aTeamLearnsNoNameOutsideItsPrefixFromAnyReport() throws Exception {
        try (TestGroup group = start("masters", 1);
                RunixClient admin = group.connect()) {
            AccessAdmin.IssuedToken issued = admin.access().createToken("vision", VISION, Duration.ZERO);
            List<String> jobs = new ArrayList<>();
            for (String key : List.of("a/data", "secret")) {
                jobs.add(admin.jobs()
                        .submit(JobRequest.sync(TestGroup.at(key)).every(Duration.ofHours(1)))
                        .id());
                admin.jobs().await(jobs.getLast(), Duration.ofMinutes(1));
                withWorker(group, () -> admin.cache().pin(TestGroup.at(key), Duration.ZERO));
                admin.cache().setShare(TestGroup.at(key), 0, 0);
                group.client.call(
                        MembershipGrpc.getReportMountMethod(),
                        MountReport.newBuilder()
                                .setMount(MountStatus.newBuilder()
                                        .setSource("s3://data/" + key)
                                        .setDirectory("/" + key))
                                .build());
            }
            group.sync("a/data2");
            MasterConfig master = group.configs.get("m1");
            try (RunixClient team = group.connect(fileOf(issued));
                    MasterClient calls = new MasterClient(
                            List.of(master.address()), new Credentials(issued.token(), null), Bounds.USUAL);
                    HttpClient web = HttpClient.newHttpClient()) {
                Nothing nothing = Nothing.getDefaultInstance();
                URI link = URI.create(team.cluster().login().url());
                Callable<HttpResponse<String>> page = () -> web.send(
                        HttpRequest.newBuilder(link.resolve("/overview"))
                                .header("Authorization", "Bearer " + link.getFragment())
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
                assertThat(List.of(
                                calls.call(MembershipGrpc.getMembersMethod(), nothing),
                                calls.call(
                                        MembershipGrpc.getReportMountMethod(),
                                        MountReport.newBuilder().setGone(true).build()),
                                calls.call(MonitoringGrpc.getActivityMethod(), nothing),
                                calls.call(MonitoringGrpc.getOverviewMethod(), OverviewRequest.getDefaultInstance()),
                                calls.call(JobsGrpc.getListJobsMethod(), nothing),
                                calls.call(SharesGrpc.getListSharesMethod(), nothing),
                                calls.call(
                                        NamespaceGrpc.getCapacityMethod(),
                                        CapacityRequest.newBuilder()
                                                .setByPrefix(true)
                                                .build()),
                                page.call().body()))
                        .allSatisfy(report -> assertThat(report.toString())
                                .contains("a/data")
                                .doesNotContain("secret", "data2", "hash"));
                assertThat(calls.call(
                                        NamespaceGrpc.getListMethod(),
                                        ListRequest.newBuilder()
                                                .setDirectory(
                                                        TestGroup.at("a/data").toProto())
                                                .setWalking(true)
                                                .addNextSiblings("data2")
                                                .build())
                                .getFurtherMap())
                        .containsOnlyKeys("a/data/sub");

                assertFails(Failure.NOT_FOUND, () -> team.jobs().await(jobs.getLast(), Duration.ZERO));
                assertFails(Failure.NOT_FOUND, () -> team.jobs().cancel(jobs.getLast()));
                assertFails(Failure.DENIED, () -> team.jobs().submit(JobRequest.drain("w")));
                JobSpec.Builder own = JobSpec.newBuilder()
                        .setSync(SyncSpec.newBuilder()
                                .setDirectory(TestGroup.at("a/data").toProto()));
                assertFails(
                        Failure.CONFLICT,
                        () -> calls.call(
                                JobsGrpc.getSubmitMethod(),
                                own.setId(jobs.getLast()).build()));
                assertFails(
                        Failure.INVALID,
                        () -> calls.call(
                                JobsGrpc.getSubmitMethod(), own.setId("every-0").build()));

                admin.access().revokeToken("vision");
                assertFails(Failure.UNAUTHENTICATED, () -> team.jobs().list());
                assertThat(page.call().statusCode()).isEqualTo(403);
            }
        }
    }

    @Test
    void noTokenOpensAGuardedHttpRouteAndTheOthersShowNoName() throws Exception {
        try (TestGroup group = new TestGroup(home, 1, null);
                RunixClient admin = group.connect();
                HttpClient web = HttpClient.newHttpClient()) {
            TokenFiles.create(home.resolve("webhook-token"));
            group.events = new EventsConfig(home.resolve("webhook-token"), List.of());
            group.startAll().awaitUpgraded().bucket.put("secret/f");
            group.sync("secret");
            List<String> tokens = List.of(
                    "none",
                    admin.access()
                            .createToken("secret", new AccessAdmin.Rights(List.of(), List.of(), true), Duration.ZERO)
                            .token(),
                    TokenFiles.read(group.access.tokenFile()),
                    TokenFiles.read(group.access.readTokenFile()));
            for (HttpRoute route : HttpRoute.values()) {
                for (String token : tokens) {
                    HttpResponse<String> reply = web.send(
                            HttpRequest.newBuilder(URI.create(
                                            "http://" + group.configs.get("m1").httpAddress() + route.path))
                                    .method(
                                            route == HttpRoute.WEBHOOK ? "POST" : "GET",
                                            HttpRequest.BodyPublishers.noBody())
                                    .header("Authorization", "Bearer " + token)
                                    .build(),
                            HttpResponse.BodyHandlers.ofString());
                    assertThat(reply.statusCode())
                            .as("%s", route)
                            .isEqualTo(route.guard == HttpRoute.Guard.NONE ? 200 : 401);
                    assertThat(reply.body()).doesNotContain("secret");
                }
            }
        }
    }

    @Test
    void aFloodOfRefusalsTakesOneLogEntry() throws IOException {
        try (TestGroup group = start("masters", 1);
                RunixClient admin = group.connect();
                RunixClient team = group.connect(fileOf(admin.access().createToken("vision", VISION, Duration.ZERO)))) {
            assertFails(Failure.EXISTS, () -> admin.access().createToken("Vision", VISION, Duration.ZERO));
            assertFails(Failure.INVALID, () -> admin.access().createToken("cluster", VISION, Duration.ZERO));
            long index = group.indexer().term().appliedIndex();
            for (int attempt = 0; attempt < 500; attempt++) {
                Location other = TestGroup.at("secret/" + attempt);
                assertFails(Failure.DENIED, () -> team.cache().evict(other));
            }
            assertThat(admin.access().audit())
                    .hasSize(34)
                    .anyMatch(event -> event.action().equals("unlisted") && event.count() == 468);
            assertThat(group.indexer().term().appliedIndex()).isEqualTo(index + 1);
        }
    }

    @Test
    void tokensAndTheTrailOutliveTheLeader() throws Exception {
        try (TestGroup group = new TestGroup(home, 3, null);
                RunixClient admin = group.connect()) {
            group.bounds = Bounds.USUAL.with(Timeout.AUDIT_INTERVAL, Duration.ofMillis(200));
            group.startAll().bucket.put("a/data/f");
            Path token = fileOf(eventuallyGet(() -> admin.access().createToken("vision", VISION, Duration.ZERO)));
            Eventually.Check hasBoth = () -> assertThat(admin.access().audit())
                    .map(event -> event.token() + " " + event.action() + " " + event.target() + " " + event.allowed())
                    .contains("cluster token create vision true", "vision evict s3://data/secret false");
            try (RunixClient team = RunixClient.connect(new ClientConfig(
                    List.of(group.peer(group.follower()).address()), token, null, group.client.bounds()))) {
                assertFails(Failure.DENIED, () -> team.cache().evict(TestGroup.at("secret")));
                eventually(hasBoth);

                group.stop(group.leader());
                assertThat(team.files().stat(TestGroup.at("a/data/f"))).isPresent();
                hasBoth.run();
            }
        }
    }

    @Test
    void aBackupBringsBackTokensWithTheirSecretsAndShares() throws IOException {
        try (TestGroup first = start("first", 1);
                RunixClient old = first.connect();
                TestGroup second = start("second", 1);
                RunixClient fresh = second.connect()) {
            AccessAdmin.IssuedToken issued = old.access().createToken("vision", VISION, Duration.ofDays(1));
            AccessAdmin.IssuedToken ended = old.access().createToken("ended", VISION, Duration.ZERO);
            old.access().revokeToken("ended");
            old.cache().setShare(TestGroup.at("a"), 0, 1 << 20);
            Path file = home.resolve("state");

            assertThat(old.state().save(file)).isEqualTo(new StateAdmin.StateCounts(0, 0, 0, 0, 1, 1));
            assertThat(fresh.state().restore(file, _ -> {}).failures()).isEmpty();

            assertThat(fresh.access().tokens())
                    .containsExactly(old.access().tokens().getFirst());
            assertThat(fresh.cache().shares()).isEqualTo(old.cache().shares());
            Token stored = second.client
                    .call(TokensGrpc.getListTokensMethod(), Nothing.getDefaultInstance())
                    .getTokens(0);
            assertThat(stored.toString()).doesNotContain(issued.token());
            assertThat(second.client.call(TokensGrpc.getCreateMethod(), stored).getSecretAccessKey())
                    .isEqualTo(issued.secretAccessKey())
                    .isNotEqualTo(ended.secretAccessKey());
        }
    }

    @Test
    void anAdministratorWhoMayReadNothingRestoresAPrefix() throws IOException {
        try (TestGroup group = start("masters", 1);
                RunixClient full = group.connect();
                RunixClient admin = group.connect(fileOf(full.access()
                        .createToken("admin", new AccessAdmin.Rights(List.of(), List.of(), true), Duration.ZERO)))) {
            group.sync("a/data");
            Path file = home.resolve("state");
            assertThat(admin.state().save(file).prefixes()).isOne();

            assertThat(admin.state().restore(file, _ -> {}).failures()).isEmpty();
        }
    }

    @Test
    void aPaddedJobIsRefused() throws IOException {
        try (TestGroup group = start("masters", 1)) {
            JobSpec.Builder job = JobSpec.newBuilder().setId("padded");
            job.getSyncBuilder().setDirectory(TestGroup.at("a").toProto());
            job.setUnknownFields(UnknownFieldSet.newBuilder()
                    .addField(
                            999,
                            UnknownFieldSet.Field.newBuilder()
                                    .addLengthDelimited(ByteString.copyFrom(new byte[900 << 10]))
                                    .build())
                    .build());

            assertFails(Failure.LIMIT, () -> group.client.call(JobsGrpc.getSubmitMethod(), job.build()));
        }
    }

    @Test
    void reservesAndPinsShareOneBudgetAndSharesDoNotNest() throws IOException {
        try (TestGroup group = start("masters", 1);
                RunixClient admin = group.connect()) {
            CacheAdmin cache = admin.cache();
            group.sync("a");
            withWorker(group, () -> cache.setShare(TestGroup.at("a"), 700 << 20, 0));
            assertFails(Failure.LIMIT, () -> cache.setShare(TestGroup.at("secret"), 200 << 20, 0));
            assertFails(Failure.CONFLICT, () -> cache.setShare(TestGroup.at("a/data"), 0, 1));
            assertFails(Failure.CONFLICT, () -> cache.setShare(TestGroup.at(""), 0, 1));
            assertFails(Failure.INVALID, () -> cache.setShare(TestGroup.at("a"), 2, 1));

            cache.setShare(TestGroup.at("a"), 0, 1);
            assertThatThrownBy(() -> cache.pin(TestGroup.at("a/data"), Duration.ZERO))
                    .hasMessageContaining("its share's limit");
            assertFails(Failure.CONFLICT, () -> cache.pin(TestGroup.at(""), Duration.ZERO));
            cache.removeShare(TestGroup.at("a"));
            assertFails(Failure.NOT_FOUND, () -> cache.removeShare(TestGroup.at("a")));
        }
    }
}
