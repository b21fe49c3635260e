package io.runix.csi;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.runix.common.metrics.HttpRoute;
import io.runix.common.model.Address;
import io.runix.common.model.Location;
import io.runix.fuse.launch.Mounts;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The metrics of all mounts of a node as one page, so that none needs a port of the node. Each series gains its volume's labels. */
final class VolumeMetrics {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .connectTimeout(PATIENCE)
            .build();
    private final PluginDirectory plugin;

    VolumeMetrics(PluginDirectory plugin) {
        this.plugin = plugin;
    }

    String scrape() {
        Map<String, CompletableFuture<String>> pages = new LinkedHashMap<>();
        for (PluginDirectory.Volume volume : plugin.volumes()) {
            volume.hosted()
                    .httpAddress()
                    .ifPresent(address -> Mounts.locationOf(volume.mountPoint())
                            .ifPresent(source -> pages.put(labelsOf(source, volume.shortKey()), fetch(address))));
        }
        return merge(Maps.transformValues(pages, CompletableFuture::join));
    }

    /** Empty for a mount that does not answer. */
    private CompletableFuture<String> fetch(Address address) {
        return http.sendAsync(
                        HttpRequest.newBuilder(URI.create("http://" + address + HttpRoute.METRICS.path))
                                .timeout(PATIENCE)
                                .build(),
                        HttpResponse.BodyHandlers.ofString())
                .thenApply(HttpResponse::body)
                .exceptionally(_ -> "")
                .completeOnTimeout("", PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
    }

    static String labelsOf(Location source, String id) {
        String url =
                source.toString().replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n");
        return "volume=\"" + url + "\",volume_id=\"" + id + "\"";
    }

    /** The format wants each metric's comments once, and all its series after them. */
    static String merge(Map<String, String> pagesByLabels) {
        Map<String, Set<String>> linesByMetric = new LinkedHashMap<>();
        pagesByLabels.forEach((labels, page) -> {
            String metric = "";
            for (String line : Splitter.on('\n').omitEmptyStrings().split(page)) {
                boolean comment = line.startsWith("# ");
                metric = comment ? Splitter.on(' ').splitToList(line).get(2) : metric;
                linesByMetric
                        .computeIfAbsent(metric, _ -> new LinkedHashSet<>())
                        .add(comment ? line : withLabels(line, labels));
            }
        });
        return linesByMetric.values().stream()
                .flatMap(Set::stream)
                .map(line -> line + "\n")
                .collect(Collectors.joining());
    }

    private static String withLabels(String series, String labels) {
        int end = CharMatcher.anyOf("{ ").indexIn(series);
        return series.substring(0, end) + "{" + labels
                + (series.charAt(end) == '{' ? "," + series.substring(end + 1) : "}" + series.substring(end));
    }
}
