import io.airlift.json.JsonCodec;
import io.trino.spi.Plugin;
import io.trino.spi.eventlistener.EventListener;
import io.trino.spi.eventlistener.EventListenerFactory;
import io.trino.spi.eventlistener.QueryCompletedEvent;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;

/** Appends Trino's events to a file, in the JSON that its HTTP listener posts. Maven does not have that plugin. */
public class EventFile implements Plugin, EventListenerFactory, EventListener {
  private final JsonCodec<QueryCompletedEvent> codec = JsonCodec.jsonCodec(QueryCompletedEvent.class);

  @Override
  public Iterable<EventListenerFactory> getEventListenerFactories() {
    return List.of(this);
  }

  @Override
  public String getName() {
    return "file";
  }

  @Override
  public EventListener create(Map<String, String> config, EventListenerContext context) {
    return this;
  }

  @Override
  public synchronized void queryCompleted(QueryCompletedEvent event) {
    try {
      Files.writeString(
          Path.of("events.json"), codec.toJson(event) + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
