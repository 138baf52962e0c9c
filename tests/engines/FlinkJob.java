// One job on a mini cluster, with two sinks on the table db.TABLE: FlinkSink appends the lines of the file
// `appends`, and IcebergSink upserts those of `upserts`. A line is "id,region,note".
//
//   FlinkJob TABLE CATALOG_PROPERTY=VALUE...
//
// It talks through files in its working folder. It resumes from the state that `state` names, if that exists,
// and makes `ready`. A file `checkpoint` or `savepoint` asks for one, once every line has been read; the job
// then writes `state` and removes the request. A savepoint also stops the job.

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.AccessExecutionGraph;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobgraph.SavepointRestoreSettings;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.SourceFunction;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.FlinkSink;
import org.apache.iceberg.flink.sink.IcebergSink;

public class FlinkJob {
  private static final String LOOPBACK = "127.0.0.1";
  private static final List<String> FEEDS = List.of("appends", "upserts");
  private static final Path STATE = Path.of("state");
  /** The lines that each source has passed on. The whole cluster is in this JVM. */
  private static final Map<String, Integer> LINES_READ = new ConcurrentHashMap<>();

  public static void main(String[] arguments) {
    try {
      run(arguments);
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void run(String[] arguments) throws Exception {
    Configuration settings = settings();
    JobGraph graph = graph(settings, arguments);
    if (Files.exists(STATE)) {
      graph.setSavepointRestoreSettings(SavepointRestoreSettings.forPath(Files.readString(STATE)));
    }
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress(LOOPBACK)
                .build());
    cluster.start();
    JobID job = cluster.submitJob(graph).get().getJobID();
    while (!isRunning(cluster, job)) {
      Thread.sleep(200);
    }
    Files.createFile(Path.of("ready"));

    Path checkpoint = Path.of("checkpoint");
    Path savepoint = Path.of("savepoint");
    while (!Files.exists(savepoint) || !hasReadAll()) {
      if (isRunning(cluster, job) && Files.exists(checkpoint) && hasReadAll()) {
        Files.writeString(STATE, cluster.triggerCheckpoint(job).get());
        Files.delete(checkpoint);
      }
      Thread.sleep(200);
    }
    Files.writeString(
        STATE, cluster.stopWithSavepoint(job, here("savepoints"), false, SavepointFormatType.CANONICAL).get());
    Files.delete(savepoint);
  }

  private static Configuration settings() {
    Configuration settings = new Configuration();
    for (String key :
        List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host")) {
      settings.setString(key, LOOPBACK);
    }
    settings.setString("rest.bind-port", "0");
    settings.setString("parallelism.default", "1");
    settings.setString("restart-strategy.type", "none");
    settings.setString("heartbeat.timeout", "1 h");
    // Each sink commits on its own thread, so one that is held does not hold the other.
    settings.setString("pipeline.operator-chaining.enabled", "false");
    // The test says when, so the timer must never fire.
    settings.setString("execution.checkpointing.interval", "10000 d");
    settings.setString("execution.checkpointing.dir", here("checkpoints"));
    settings.setString("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
    return settings;
  }

  private static JobGraph graph(Configuration settings, String[] arguments) {
    Map<String, String> properties = new HashMap<>();
    Arrays.stream(arguments, 1, arguments.length)
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> properties.put(pair[0], pair[1]));
    CatalogLoader catalog =
        CatalogLoader.custom(
            "default", properties, new org.apache.hadoop.conf.Configuration(), properties.get("catalog-impl"));
    TableIdentifier table = TableIdentifier.of("db", arguments[0]);

    StreamExecutionEnvironment flink = new StreamExecutionEnvironment(settings);
    FlinkSink.forRowData(rows(flink, "appends"))
        .tableLoader(TableLoader.fromCatalog(catalog, table))
        .uidPrefix("appender")
        .append();
    IcebergSink.forRowData(rows(flink, "upserts"))
        .tableLoader(TableLoader.fromCatalog(catalog, table))
        .uidSuffix("upserter")
        .equalityFieldColumns(List.of("id", "region"))
        .upsert(true)
        .append();
    return flink.getStreamGraph().getJobGraph();
  }

  private static DataStream<RowData> rows(StreamExecutionEnvironment flink, String feed) {
    TypeInformation<RowData> type =
        InternalTypeInfo.ofFields(new BigIntType(), VarCharType.STRING_TYPE, VarCharType.STRING_TYPE);
    return flink.addSource(new Feed(feed), feed, type).uid(feed);
  }

  /** Whether every task has restored its state. Throws if the job has ended. */
  private static boolean isRunning(MiniCluster cluster, JobID job) throws Exception {
    AccessExecutionGraph graph = cluster.getExecutionGraph(job).get();
    if (graph.getState().isTerminalState()) {
      throw new IllegalStateException("The job ended: " + graph.getFailureInfo().getExceptionAsString());
    }
    boolean hasTasks = false;
    for (var task : graph.getAllExecutionVertices()) {
      if (task.getExecutionState() != ExecutionState.RUNNING) {
        return false;
      }
      hasTasks = true;
    }
    return hasTasks;
  }

  private static boolean hasReadAll() throws IOException {
    for (String feed : FEEDS) {
      if (LINES_READ.getOrDefault(feed, -1) != Files.readAllLines(Path.of(feed)).size()) {
        return false;
      }
    }
    return true;
  }

  private static String here(String name) {
    return Path.of(name).toAbsolutePath().toUri().toString();
  }

  /** Follows a file, and keeps its place in each checkpoint, as a source on a log does. */
  private static class Feed implements SourceFunction<RowData>, CheckpointedFunction {
    private final String name;
    private transient ListState<Integer> saved;
    private int place;
    private volatile boolean isCancelled;

    Feed(String name) {
      this.name = name;
    }

    @Override
    public void initializeState(FunctionInitializationContext context) throws Exception {
      saved = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("place", Integer.class));
      saved.get().forEach(restored -> place = restored);
    }

    @Override
    public void snapshotState(FunctionSnapshotContext context) throws Exception {
      saved.update(List.of(place));
    }

    @Override
    public void run(SourceContext<RowData> output) throws Exception {
      while (!isCancelled) {
        List<String> lines = Files.readAllLines(Path.of(name));
        synchronized (output.getCheckpointLock()) {
          for (; place < lines.size(); place++) {
            String[] fields = lines.get(place).split(",");
            output.collect(
                GenericRowData.of(
                    Long.parseLong(fields[0]), StringData.fromString(fields[1]), StringData.fromString(fields[2])));
          }
        }
        LINES_READ.put(name, place);
        Thread.sleep(100);
      }
    }

    @Override
    public void cancel() {
      isCancelled = true;
    }
  }
}
