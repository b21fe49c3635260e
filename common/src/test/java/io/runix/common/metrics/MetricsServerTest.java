package io.runix.common.metrics;

import static io.runix.testing.Eventually.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Closer;
import io.runix.common.model.Address;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MetricsServerTest {
    @Test
    void longHeadersCloseTheirConnection() throws IOException {
        try (MetricsServer server = MetricsServer.start(Address.loopback(0), MetricsServer.newRegistry(), () -> true)) {
            assertThat(answerTo(server, 1000)).isEqualTo("HTTP/1.1 200 OK");
            assertThat(answerTo(server, 40_000)).isNull();
        }
    }

    @Test
    void unfinishedRequestsAreFewAndEnd() throws IOException {
        try (MetricsServer server = MetricsServer.start(Address.loopback(0), MetricsServer.newRegistry(), () -> true);
                Closer open = Closer.create()) {
            List<Socket> unfinished = new ArrayList<>();
            do {
                assertThat(unfinished).as("connections that kept nobody out").hasSizeLessThan(3000);
                for (int i = 0; i < 40; i++) {
                    unfinished.add(open.register(new Socket(
                            InetAddress.getLoopbackAddress(), server.address().port())));
                    unfinished.getLast().getOutputStream().write('G');
                }
            } while (answerTo(server, 1) != null);

            assertThat(unfinished).hasSizeGreaterThanOrEqualTo(500);
            eventually(() -> assertThat(answerTo(server, 1)).isEqualTo("HTTP/1.1 200 OK"));
        }
    }

    private static String answerTo(MetricsServer server, int headerBytes) throws IOException {
        try (Socket socket =
                new Socket(InetAddress.getLoopbackAddress(), server.address().port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream()
                    .write(("GET /healthz HTTP/1.1\r\nX: " + "a".repeat(headerBytes) + "\r\n\r\n").getBytes(UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        } catch (SocketException reset) {
            return null;
        }
    }
}
