// Upserts as Flink's sink does, with the classes that it is built on: each change is an equality delete and
// perhaps a new row, a key that comes twice in a commit gets a position delete or a vector, and the RowDelta
// asks for no check of conflicts.

import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.DeleteGranularity;
import org.apache.iceberg.io.BaseTaskWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.WriteResult;
import org.apache.iceberg.types.Types;

public class Upserter {
  /** Each line of `changes` is "id,part" to delete a row, or "id,part,total,note" to put one. */
  public void commit(Table table, String changes, String tagKey, String tag, String fileSuffix)
      throws IOException {
    Schema key = table.schema().select("id", "part");
    Writer writer = new Writer(table, key, fileSuffix);
    for (String line : changes.split("\n")) {
      String[] fields = line.split(",");
      Record id = GenericRecord.create(key);
      id.set(0, Long.parseLong(fields[0]));
      id.set(1, Integer.parseInt(fields[1]));
      Record row = GenericRecord.create(table.schema());
      row.set(0, id.get(0));
      row.set(1, id.get(1));
      Writer.Partition partition = writer.route(row);
      partition.deleteKey(id);
      if (fields.length > 2) {
        row.set(2, Long.parseLong(fields[2]));
        row.set(3, fields[3]);
        partition.write(row);
      }
    }
    WriteResult files = writer.complete();
    table.refresh();
    // Java checks a commit that has vectors against all history unless told where to start, and fails once
    // any snapshot has expired.
    RowDelta delta = table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
    Arrays.stream(files.dataFiles()).forEach(delta::addRows);
    Arrays.stream(files.deleteFiles()).forEach(delta::addDeletes);
    delta.set(tagKey, tag);
    delta.commit();
  }

  private static class Writer extends BaseTaskWriter<Record> {
    private final Schema schema;
    private final Schema key;
    private final Map<PartitionKey, Partition> partitions = new HashMap<>();

    Writer(Table table, Schema key, String fileSuffix) {
      super(
          table.spec(),
          FileFormat.PARQUET,
          new GenericFileWriterFactory.Builder(table)
              .equalityFieldIds(key.columns().stream().mapToInt(Types.NestedField::fieldId).toArray())
              .equalityDeleteRowSchema(key)
              .build(),
          OutputFileFactory.builderFor(table, 0, 0).format(FileFormat.PARQUET).suffix(fileSuffix).build(),
          table.io(),
          Long.MAX_VALUE,
          TableUtil.formatVersion(table) > 2);
      this.schema = table.schema();
      this.key = key;
    }

    Partition route(Record row) {
      PartitionKey partition = new PartitionKey(spec(), schema);
      partition.partition(row);
      return partitions.computeIfAbsent(partition, Partition::new);
    }

    @Override
    public void write(Record row) throws IOException {
      route(row).write(row);
    }

    @Override
    public void close() throws IOException {
      for (Partition partition : partitions.values()) {
        partition.close();
      }
      partitions.clear();
      super.close();
    }

    class Partition extends BaseEqualityDeltaWriter {
      Partition(PartitionKey partition) {
        super(partition, schema, key, DeleteGranularity.FILE, dvFileWriter());
      }

      @Override
      protected StructLike asStructLike(Record row) {
        return row;
      }

      @Override
      protected StructLike asStructLikeKey(Record id) {
        return id;
      }
    }
  }
}
