// Holds an engine just before or just after a commit to a table, so that a test can kill it there. It plugs
// into the catalog's `io-impl` and `metrics-reporter-impl`, and changes nothing that the engine writes.
//
// A thread that comes to a point whose name is a file in the working folder leaves a file "held-ID" there, and
// never goes on.

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.metrics.CommitReport;
import org.apache.iceberg.metrics.MetricsReport;
import org.apache.iceberg.metrics.MetricsReporter;

public class Tripwire extends HadoopFileIO implements MetricsReporter {
  /** Only a commit writes a manifest list. */
  @Override
  public OutputFile newOutputFile(String location) {
    if (location.contains("/snap-")) {
      reach("before-commit");
    }
    return super.newOutputFile(location);
  }

  @Override
  public void report(MetricsReport report) {
    if (report instanceof CommitReport) {
      reach("after-commit");
    }
  }

  @Override
  public void initialize(Map<String, String> properties) {
    super.initialize(properties);
  }

  @Override
  public void close() {}

  private static void reach(String point) {
    if (!Files.exists(Path.of(point))) {
      return;
    }
    try {
      Files.createFile(Path.of("held-" + UUID.randomUUID()));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    new Semaphore(0).acquireUninterruptibly();
  }
}
