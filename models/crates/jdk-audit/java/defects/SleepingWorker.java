import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * DiscardOldestPolicy races shutdown, and the pool never terminates though it has no work. Run it with
 * "java SleepingWorker.java". It exits with 0 if it sees that, and with 1 if not.
 *
 * <p>The policy finds the pool running. The pool shuts down while its worker is busy, so the worker is not interrupted.
 * The worker sees a queued task and heads for take(). The policy evicts that task, and nobody tries termination again.
 *
 * <p>The pool and the policy are the JDK's own. The queue only delays two calls, as a scheduler might.
 */
final class SleepingWorker {
    public static void main(String[] arguments) throws InterruptedException {
        var taskMayEnd = new Semaphore(0);
        var policyIsAboutToEvict = new Semaphore(0);
        var workerIsAboutToTake = new Semaphore(0);
        var evicted = new Semaphore(0);
        var queue = new ArrayBlockingQueue<Runnable>(1) {
            @Override
            public Runnable poll() {
                policyIsAboutToEvict.release();
                workerIsAboutToTake.acquireUninterruptibly();
                return super.poll();
            }

            @Override
            public Runnable take() throws InterruptedException {
                workerIsAboutToTake.release();
                evicted.acquireUninterruptibly();
                return super.take();
            }
        };
        var pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, queue, new ThreadPoolExecutor.DiscardOldestPolicy());
        var taskHasBegun = new Semaphore(0);
        pool.execute(() -> {
            taskHasBegun.release();
            taskMayEnd.acquireUninterruptibly();
        });
        taskHasBegun.acquire();
        pool.execute(() -> {});

        var submitter = new Thread(() -> pool.execute(() -> {}));
        submitter.start();
        policyIsAboutToEvict.acquire();
        pool.shutdown();
        taskMayEnd.release();
        submitter.join();
        evicted.release();

        boolean hasTerminated = pool.awaitTermination(5, TimeUnit.SECONDS);
        System.out.println("Java " + Runtime.version() + ", up to 5 s after shutdown: " + pool);
        System.exit(hasTerminated ? 1 : 0);
    }
}
