import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** The metastore only makes sure that folders exist, and on S3 they all do. Anything more is an error. */
public class Folders extends FileSystem {
  private URI bucket;

  @Override public void initialize(URI name, Configuration settings) throws IOException {
    super.initialize(name, settings);
    bucket = name.resolve("/");
  }

  @Override public URI getUri() { return bucket; }
  @Override public Path getWorkingDirectory() { return new Path(bucket); }
  @Override public void setWorkingDirectory(Path path) {}
  @Override public boolean mkdirs(Path path, FsPermission permission) { return true; }
  @Override public FileStatus getFileStatus(Path path) { return new FileStatus(0, true, 1, 0, 0, path); }
  @Override public FileStatus[] listStatus(Path path) { return new FileStatus[0]; }

  @Override public boolean delete(Path path, boolean recursive) { throw new Error("delete " + path); }
  @Override public boolean rename(Path from, Path to) { throw new Error("rename " + from); }
  @Override public FSDataInputStream open(Path path, int buffer) { throw new Error("open " + path); }
  @Override public FSDataOutputStream append(Path path, int buffer, Progressable progress) {
    throw new Error("append " + path);
  }
  @Override public FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite,
      int buffer, short replication, long block, Progressable progress) {
    throw new Error("create " + path);
  }
}
