package io.runix.common.rpc;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.runix.proto.Nothing;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** The calls that one listener answers. What an answer throws reaches its caller through {@link Rpc#reported}. */
public final class RpcRoutes {
    private final Map<String, ServerServiceDefinition.Builder> services = new HashMap<>();

    @CanIgnoreReturnValue
    public <Q, R> RpcRoutes on(MethodDescriptor<Q, R> method, Function<Q, R> answer) {
        services.computeIfAbsent(requireNonNull(method.getServiceName()), ServerServiceDefinition::builder)
                .addMethod(
                        MessageBudget.weighing(method),
                        ServerCalls.asyncUnaryCall(
                                (request, replies) -> Rpc.answer(replies, () -> answer.apply(request))));
        return this;
    }

    /** For a call that has no result. */
    @CanIgnoreReturnValue
    public <Q> RpcRoutes run(MethodDescriptor<Q, Nothing> method, Consumer<Q> action) {
        return on(method, request -> {
            action.accept(request);
            return Nothing.getDefaultInstance();
        });
    }

    public List<BindableService> services() {
        return services.values().stream()
                .<BindableService>map(service -> service::build)
                .toList();
    }
}
