package io.runix.common.config;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Optional;

/** What this process may use of its host. Inside a container, these are the container's limits. */
public record HostResources(int cores, long memoryBytes) {
    /** A number of bytes, for a process that has to share its container's memory. */
    public static final String MEMORY_VARIABLE = "RUNIX_MEMORY_BYTES";

    public static final HostResources OWN = new HostResources(
            Runtime.getRuntime().availableProcessors(),
            Optional.ofNullable(System.getenv(MEMORY_VARIABLE))
                    .map(Long::valueOf)
                    .orElseGet(() -> ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                            .getTotalMemorySize()));
}
