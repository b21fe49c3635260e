package io.runix.common.metrics;

import static java.net.HttpURLConnection.HTTP_OK;
import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.runix.common.model.Address;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Serves {@code /metrics}, {@code /healthz} and {@code /readyz}, which need no token. */
public final class MetricsServer implements AutoCloseable {
    private static final String PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8";

    private static final int MAX_CONNECTIONS = 512;
    /** Leaves room for the cookies that a browser holds for other programs on the same host. */
    private static final int MAX_HEADER_BYTES = 32 << 10;

    private static final int MAX_REQUEST_SECONDS = 10;
    private static final int MAX_REPLY_SECONDS = 120;

    // The JDK's server has no limits on connections or time unless these say so, and reads them once.
    static {
        Map.of(
                        "jdk.httpserver.maxConnections",
                        MAX_CONNECTIONS,
                        "sun.net.httpserver.maxReqHeaderSize",
                        MAX_HEADER_BYTES,
                        "sun.net.httpserver.maxReqTime",
                        MAX_REQUEST_SECONDS,
                        "sun.net.httpserver.maxRspTime",
                        MAX_REPLY_SECONDS)
                .forEach((name, limit) -> System.getProperties().putIfAbsent(name, limit.toString()));
    }

    private final HttpServer server;
    private final Address address;

    private MetricsServer(HttpServer server, Address address) {
        this.server = server;
        this.address = address;
    }

    public static PrometheusMeterRegistry newRegistry() {
        return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    }

    /** Port 0 takes a free one. */
    public static MetricsServer start(Address address, PrometheusMeterRegistry metrics, BooleanSupplier ready) {
        return start(address, (Supplier<String>) metrics::scrape, ready);
    }

    /** Likewise, for metrics that are text already. */
    public static MetricsServer start(Address address, Supplier<String> metrics, BooleanSupplier ready) {
        HttpServer server;
        try {
            server = HttpServer.create(address.resolve(), 0);
        } catch (IOException e) {
            throw address.cannotListen(e);
        }
        server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        server.createContext(HttpRoute.METRICS.path, exchange -> send(exchange, HTTP_OK, metrics.get()));
        server.createContext(HttpRoute.HEALTH.path, exchange -> send(exchange, HTTP_OK, "alive\n"));
        server.createContext(HttpRoute.READINESS.path, exchange -> {
            boolean isReady = ready.getAsBoolean();
            send(exchange, isReady ? HTTP_OK : HTTP_UNAVAILABLE, isReady ? "ready\n" : "not ready\n");
        });
        server.start();
        return new MetricsServer(server, address.withPort(server.getAddress().getPort()));
    }

    public Address address() {
        return address;
    }

    /** The handler must hold the route's guard. */
    public void serve(HttpRoute route, HttpHandler handler) {
        server.createContext(route.path, handler);
    }

    /** Answers in plain text, and ends the exchange. */
    public static void send(HttpExchange exchange, int status, String text) throws IOException {
        try (exchange) {
            byte[] body = text.getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", PROMETHEUS_TEXT);
            exchange.sendResponseHeaders(status, body.length);
            exchange.getResponseBody().write(body);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
