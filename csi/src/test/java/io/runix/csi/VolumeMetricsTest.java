package io.runix.csi;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import io.runix.common.model.Location;
import org.junit.jupiter.api.Test;

class VolumeMetricsTest {
    @Test
    void eachMetricHasItsCommentsOnceAndASeriesForEachVolume() {
        String page = "# HELP a_total Things\n# TYPE a_total counter\na_total 1\n# TYPE b gauge\nb{kind=\"x y\"} 2\n";

        assertThat(VolumeMetrics.merge(ImmutableMap.of(
                        VolumeMetrics.labelsOf(Location.parse("s3://b/q\"\n"), "1"), page, "id=\"2\"", page)))
                .isEqualTo("""
                        # HELP a_total Things
                        # TYPE a_total counter
                        a_total{volume="s3://b/q\\"\\n",volume_id="1"} 1
                        a_total{id="2"} 1
                        # TYPE b gauge
                        b{volume="s3://b/q\\"\\n",volume_id="1",kind="x y"} 2
                        b{id="2",kind="x y"} 2
                        """);
    }
}
