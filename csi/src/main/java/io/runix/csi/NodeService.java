package io.runix.csi;

import com.google.protobuf.Empty;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.runix.common.model.RunixException;
import io.runix.common.rpc.Rpc;
import io.runix.fuse.launch.Mounts;
import io.runix.proto.csi.NodeGrpc;
import io.runix.proto.csi.NodeInfo;
import io.runix.proto.csi.PublishRequest;
import io.runix.proto.csi.UnpublishRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The kubelet's calls for volumes. Each can be repeated, and only one at a time works on a target. */
final class NodeService extends NodeGrpc.NodeImplBase {
    private static final Logger LOG = LoggerFactory.getLogger(NodeService.class);

    private final String node;
    private final SharedMounts mounts;
    private final Set<Path> busyTargets = ConcurrentHashMap.newKeySet();

    private interface TargetWork {
        void run(Path target) throws IOException;
    }

    NodeService(String node, SharedMounts mounts) {
        this.node = node;
        this.mounts = mounts;
    }

    @Override
    public void nodeGetInfo(Empty request, StreamObserver<NodeInfo> replies) {
        Rpc.answer(replies, () -> NodeInfo.newBuilder().setNodeId(node).build());
    }

    @Override
    public void nodeGetCapabilities(Empty request, StreamObserver<Empty> replies) {
        Rpc.answer(replies, Empty::getDefaultInstance);
    }

    @Override
    public void nodePublishVolume(PublishRequest request, StreamObserver<Empty> replies) {
        answer(
                request.getVolumeId(),
                request.getTargetPath(),
                replies,
                target -> mounts.publish(VolumeAttributes.of(request), target));
    }

    @Override
    public void nodeUnpublishVolume(UnpublishRequest request, StreamObserver<Empty> replies) {
        answer(request.getVolumeId(), request.getTargetPath(), replies, mounts::unpublish);
    }

    private void answer(String volumeId, String targetPath, StreamObserver<Empty> replies, TargetWork work) {
        Status status = volumeId.isEmpty() || !targetPath.startsWith("/") || targetPath.contains("\0")
                ? Status.INVALID_ARGUMENT.withDescription("a call needs a volume's id and an absolute target path")
                : alone(Path.of(targetPath), work);
        if (status.isOk()) {
            Rpc.answer(replies, Empty::getDefaultInstance);
        } else {
            LOG.warn("{}: {}", targetPath, status.getDescription());
            replies.onError(status.asRuntimeException());
        }
    }

    private Status alone(Path target, TargetWork work) {
        if (!busyTargets.add(target)) {
            return Status.ABORTED.withDescription("another call for this target is under way");
        }
        try {
            work.run(Mounts.resolve(target));
            return Status.OK;
        } catch (IOException | RuntimeException e) {
            RunixException failure = RunixException.from(e);
            Status status = switch (failure.failure()) {
                case INVALID -> Status.INVALID_ARGUMENT;
                case NOT_FOUND -> Status.NOT_FOUND;
                case EXISTS -> Status.ALREADY_EXISTS;
                case LIMIT -> Status.RESOURCE_EXHAUSTED;
                case UNAVAILABLE -> Status.UNAVAILABLE;
                default -> Status.INTERNAL;
            };
            return status.withDescription(failure.getMessage());
        } finally {
            busyTargets.remove(target);
        }
    }
}
