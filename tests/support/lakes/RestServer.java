// Iceberg's own REST servlet over its JDBC catalog. Iceberg's launcher listens on every interface, and this one
// only on loopback. POST /reset?warehouse=URI starts an empty catalog in place of the last.

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;

public class RestServer extends HttpServlet {
  private volatile RESTCatalogServlet current;

  @Override
  protected void service(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    if (!request.getRequestURI().equals("/reset")) {
      current.service(request, response);
      return;
    }
    Map<String, String> properties = new HashMap<>();
    request.getParameterMap().forEach((key, values) -> properties.put(key, values[0]));
    properties.put("uri", "jdbc:sqlite:" + UUID.randomUUID() + ".db?synchronous=OFF");
    properties.put("clients", "1");
    properties.put("jdbc.schema-version", "V1");
    JdbcCatalog catalog = new JdbcCatalog();
    if (properties.get("warehouse").startsWith("s3:")) {
      properties.put("io-impl", "org.apache.iceberg.aws.s3.S3FileIO");
      properties.put("s3.path-style-access", "true");
      properties.put("client.region", properties.get("s3.region"));
    } else {
      catalog.setConf(new Configuration());
    }
    catalog.initialize("tests", properties);
    current = new RESTCatalogServlet(new RESTCatalogAdapter(catalog));
  }

  public static void main(String[] arguments) throws Exception {
    ServletContextHandler context = new ServletContextHandler();
    context.setDefaultRequestCharacterEncoding("UTF-8");
    context.addServlet(new ServletHolder(new RestServer()), "/*");
    Server server = new Server(new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1])));
    server.setHandler(context);
    server.start();
    server.join();
  }
}
