package io.runix.common.config;

import com.google.common.primitives.Ints;
import io.runix.common.model.Address;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings of the Kubernetes driver on one node, and of the process that hosts its mounts. It has no token: each volume brings one.
 *
 * @param id the node's name
 * @param dividesMemory whether each mount is sized for its part of the memory, so that {@code maxMounts} of them fit together
 */
public record CsiConfig(
        String id,
        String name,
        Path kubeletDirectory,
        Address httpAddress,
        List<Address> masters,
        @Nullable Path caFile,
        int maxMounts,
        boolean dividesMemory,
        Bounds bounds) {
    private static final long USUAL_MAX_MOUNTS = 32;

    public static CsiConfig read(Path file) {
        TomlSection root = TomlSection.read(file);
        root.allow(
                "id",
                "name",
                "kubelet_directory",
                "http_address",
                "masters",
                "ca_file",
                "max_mounts",
                "divide_memory",
                "timeouts",
                "limits");
        int maxMounts = Ints.saturatedCast(root.value("max_mounts", Quantities::parseCount, USUAL_MAX_MOUNTS));
        if (maxMounts < 1) {
            throw root.wrong("max_mounts", "it must be more than 0");
        }
        return new CsiConfig(
                root.text("id"),
                root.value("name", text -> text, "csi.runix.io"),
                root.has("kubelet_directory") ? root.path("kubelet_directory") : Path.of("/var/lib/kubelet"),
                root.value("http_address", Address::parse, Address.loopback(7496)),
                root.nonEmptyList("masters", Address::parse),
                root.has("ca_file") ? root.path("ca_file") : null,
                maxMounts,
                root.flag("divide_memory"),
                Bounds.read(root));
    }

    public ClientConfig clusterFor(Path tokenFile) {
        return new ClientConfig(masters, tokenFile, caFile, bounds);
    }

    /** What a mount that starts in this process's container is sized for. */
    public HostResources ofEachMount() {
        return new HostResources(
                HostResources.OWN.cores(), HostResources.OWN.memoryBytes() / (dividesMemory ? maxMounts : 1));
    }
}
