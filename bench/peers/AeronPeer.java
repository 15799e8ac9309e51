// Aeron IPC, with exclusive publications and tryClaim. The command line and the work are those
// of harness.hh. PATH becomes the media driver's folder, so it belongs on tmpfs.
import io.aeron.Aeron;
import io.aeron.CommonContext;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.BufferClaim;
import io.aeron.logbuffer.FragmentHandler;
import java.io.File;
import java.util.Locale;
import org.agrona.IoUtil;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.SleepingMillisIdleStrategy;

final class AeronPeer {
  private static final int REQUEST_SIZE = 12;
  private static final int REPLY_SIZE = 8;
  private static final int REQUEST_STREAM = 1;
  private static final int REPLY_STREAM = 2;
  private static final int POLL_LIMIT = 10;
  private static final long WARM_UP_NANOSECONDS = 2_000_000_000L;

  /** A stream each way. The constructor waits for the other end. */
  private static final class Link {
    private final ExclusivePublication output;
    private final Image input;
    private final BufferClaim claim = new BufferClaim();
    private final byte[] payload = new byte[REQUEST_SIZE];

    Link(Aeron aeron, int outputStream, int inputStream) throws InterruptedException {
      output = aeron.addExclusivePublication(CommonContext.IPC_CHANNEL, outputStream);
      final Subscription subscription =
          aeron.addSubscription(CommonContext.IPC_CHANNEL, inputStream);
      while (!output.isConnected() || subscription.hasNoImages()) Thread.sleep(1);
      input = subscription.imageAtIndex(0);
    }

    void send(int size) {
      for (long result; (result = output.tryClaim(size, claim)) < 0; ) {
        require(
            result == Publication.BACK_PRESSURED || result == Publication.ADMIN_ACTION,
            "the other end hung up");
        BusySpinIdleStrategy.INSTANCE.idle();
      }
      claim.buffer().putBytes(claim.offset(), payload, 0, size);
      claim.commit();
    }

    /** Handles the messages that have come, and returns their number. */
    int receive(FragmentHandler handler) {
      final int count = input.poll(handler, POLL_LIMIT);
      BusySpinIdleStrategy.INSTANCE.idle(count);
      return count;
    }
  }

  private static void require(boolean condition, String failure) {
    if (!condition) throw new IllegalStateException(failure);
  }

  /** Aeron would log an error, even one from a handler, and go on. */
  private static void fail(Throwable error) {
    System.err.println("bench_aeron: " + error);
    System.exit(1);
  }

  private static Aeron connect(String path) {
    return Aeron.connect(
        new Aeron.Context()
            .aeronDirectoryName(path)
            .preTouchMappedMemory(true)
            .errorHandler(AeronPeer::fail));
  }

  /** Answers one caller, and spins until it is killed. */
  private static void serve(String path) throws InterruptedException {
    final File folder = new File(path);
    require(!folder.exists(), "PATH must not exist, since it is removed afterwards");
    Runtime.getRuntime().addShutdownHook(new Thread(() -> IoUtil.delete(folder, true)));
    // No message passes through the driver, so its one thread can leave the CPUs to the two ends.
    MediaDriver.launch(
        new MediaDriver.Context()
            .aeronDirectoryName(path)
            .threadingMode(ThreadingMode.SHARED)
            .sharedIdleStrategy(new SleepingMillisIdleStrategy(1))
            .termBufferSparseFile(false));
    final Aeron aeron = connect(path);
    System.out.println("ready");

    final Link link = new Link(aeron, REPLY_STREAM, REQUEST_STREAM);
    final FragmentHandler answer =
        (buffer, offset, size, header) -> {
          require(size == REQUEST_SIZE, "a request has the wrong size");
          link.send(REPLY_SIZE);
        };
    for (;;) link.receive(answer);
  }

  private static void run(Link link, long calls, long window) {
    final FragmentHandler check =
        (buffer, offset, size, header) -> require(size == REPLY_SIZE, "a reply has the wrong size");
    long sent = 0;
    for (long answered = 0; answered < calls; answered += link.receive(check)) {
      for (; sent < calls && sent < answered + window; ++sent) link.send(REQUEST_SIZE);
    }
  }

  private static void call(String path, long calls, long window) throws InterruptedException {
    require(
        calls > 0 && window > 0 && window <= 1000, "CALLS must be positive, and WINDOW 1 to 1000");
    try (Aeron aeron = connect(path)) {
      final Link link = new Link(aeron, REQUEST_STREAM, REPLY_STREAM);
      // Many short runs, so that the JIT compiles the whole of `run` and not just its loop.
      final long warm = System.nanoTime() + WARM_UP_NANOSECONDS;
      while (System.nanoTime() < warm) run(link, 1000, window);
      run(link, calls / 4 + 1, window);

      final long start = System.nanoTime();
      run(link, calls, window);
      final double seconds = (System.nanoTime() - start) / 1e9;
      System.out.printf(Locale.ROOT, "result rate=%.1f%n", calls / seconds);
    }
  }

  public static void main(String[] words) throws InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> fail(error));
    if (words.length == 2 && words[0].equals("serve")) {
      serve(words[1]);
    } else if (words.length == 4 && words[0].equals("call")) {
      call(words[1], Long.parseLong(words[2]), Long.parseLong(words[3]));
    } else {
      System.err.println("usage: bench_aeron serve PATH | call PATH CALLS WINDOW");
      System.exit(2);
    }
  }
}
