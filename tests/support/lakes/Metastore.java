import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.TSetIpAddressProcessor;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's own metastore, on one address: its launcher listens on all. Arguments: host, port, warehouse. */
public class Metastore {
  public static void main(String[] arguments) throws Exception {
    System.setProperty("javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true");
    System.setProperty("hive.metastore.warehouse.dir", arguments[2]);
    System.setProperty("hive.metastore.schema.verification", "false");
    System.setProperty("datanucleus.schema.autoCreateAll", "true");
    System.setProperty("datanucleus.connectionPoolingType", "DBCP");
    HiveConf settings = new HiveConf();
    settings.set("fs.s3.impl", Folders.class.getName());
    TxnDbUtil.prepDb(settings);

    var handler = new HiveMetaStore.HMSHandler("tests", settings, false);
    var processor = new TSetIpAddressProcessor<>(RetryingHMSHandler.getProxy(settings, handler, false));
    var socket = new TServerSocket(new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(processor)).serve();
  }
}
