import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Properties;

/** Runs the Debezium engine with the properties in one file, and appends each event's value to another. */
public final class DebeziumFiles {
  public static void main(String[] arguments) throws IOException {
    Properties properties = new Properties();
    properties.load(new FileReader(arguments[0]));
    Path events = Path.of(arguments[1]);
    DebeziumEngine.create(Json.class)
        .using(properties)
        .notifying(event -> append(events, event.value()))
        .build()
        .run();
  }

  private static void append(Path file, String value) {
    try {
      Files.writeString(file, value + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }
}
