package io.runix.csi;

import com.google.protobuf.Empty;
import io.runix.common.config.CsiConfig;
import io.runix.common.rpc.RpcRoutes;
import io.runix.proto.csi.DriverInfo;
import io.runix.proto.csi.IdentityGrpc;
import io.runix.proto.csi.PluginInfo;
import io.runix.proto.csi.RegistrationGrpc;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the kubelet who this driver is, and where it listens. */
final class DriverIdentity {
    private static final Logger LOG = LoggerFactory.getLogger(DriverIdentity.class);

    private final CsiConfig config;
    private final Path socket;
    private volatile boolean registered;

    DriverIdentity(CsiConfig config, Path socket) {
        this.config = config;
        this.socket = socket;
    }

    boolean isRegistered() {
        return registered;
    }

    RpcRoutes identityRoutes() {
        DriverInfo info = DriverInfo.newBuilder()
                .setName(config.name())
                .setVendorVersion(
                        String.valueOf(DriverIdentity.class.getPackage().getImplementationVersion()))
                .build();
        return new RpcRoutes()
                .on(IdentityGrpc.getGetPluginInfoMethod(), _ -> info)
                .on(IdentityGrpc.getGetPluginCapabilitiesMethod(), _ -> Empty.getDefaultInstance())
                .on(IdentityGrpc.getProbeMethod(), _ -> Empty.getDefaultInstance());
    }

    RpcRoutes registrationRoutes() {
        PluginInfo info = PluginInfo.newBuilder()
                .setType("CSIPlugin")
                .setName(config.name())
                .setEndpoint(socket.toString())
                .addSupportedVersions("1.0.0")
                .build();
        return new RpcRoutes()
                .on(RegistrationGrpc.getGetInfoMethod(), _ -> info)
                .on(RegistrationGrpc.getNotifyRegistrationStatusMethod(), status -> {
                    registered = status.getPluginRegistered();
                    if (registered) {
                        LOG.info("The kubelet has registered {} on {}", config.name(), config.id());
                    } else {
                        LOG.error(
                                "The kubelet does not register {}, and will try again: {}",
                                config.name(),
                                status.getError());
                    }
                    return Empty.getDefaultInstance();
                });
    }
}
