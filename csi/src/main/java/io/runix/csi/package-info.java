/**
 * The Kubernetes driver, as two processes on each node. The driver answers the kubelet and binds mounts into pods. The mount host
 * runs the mounts' processes, in a pod that an upgrade leaves alone. Both hold each mount's descriptors, so either can end.
 *
 * <p>What is mounted for whom is in the mount table and in the plugin's directory, and never only in memory.
 */
package io.runix.csi;
