package tutorloop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.opensearch.common.util.concurrent.ThreadContext;
import org.opensearch.core.common.io.stream.NamedWriteableRegistry;
import org.opensearch.core.rest.RestStatus;
import org.opensearch.plugins.ActionPlugin;
import org.opensearch.plugins.NetworkPlugin;
import org.opensearch.plugins.Plugin;
import org.opensearch.rest.BytesRestResponse;
import org.opensearch.rest.RestHandler;
import org.opensearch.transport.TransportInterceptor;
import org.opensearch.transport.TransportRequest;
import org.opensearch.transport.TransportRequestHandler;

/** Closes both ports of a lone OpenSearch: HTTP needs Argilla's password, and no other node is heard. */
public class Lock extends Plugin implements ActionPlugin, NetworkPlugin {
    private final byte[] expected;

    public Lock() {
        String login = "argilla:" + Objects.requireNonNull(System.getenv("OPENSEARCH_PASSWORD"));
        expected = ("Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8))).getBytes(UTF_8);
    }

    @Override
    public UnaryOperator<RestHandler> getRestHandlerWrapper(ThreadContext context) {
        return handler -> (request, channel, client) -> {
            String given = Objects.requireNonNullElse(request.header("Authorization"), "");
            if (MessageDigest.isEqual(expected, given.getBytes(UTF_8))) {
                handler.handleRequest(request, channel, client);
            } else {
                channel.sendResponse(new BytesRestResponse(RestStatus.UNAUTHORIZED, "A password is needed"));
            }
        };
    }

    @Override
    public List<TransportInterceptor> getTransportInterceptors(NamedWriteableRegistry names, ThreadContext context) {
        return List.of(new TransportInterceptor() {
            @Override
            public <T extends TransportRequest> TransportRequestHandler<T> interceptHandler(
                String action, String executor, boolean forced, TransportRequestHandler<T> handler
            ) {
                return (request, channel, task) -> {
                    // A node's requests to itself never reach a socket.
                    if (!channel.getChannelType().equals("direct")) {
                        throw new SecurityException("This node takes requests from no other");
                    }
                    handler.messageReceived(request, channel, task);
                };
            }
        });
    }
}
