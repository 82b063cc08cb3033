import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import javax.tools.*;

/**
 * Compiles one edited file in memory and runs a few tests on it, edit after edit.
 *
 * <p>A request is a line with tabs between: the milliseconds, the source file, a file with its edited
 * text, and each test as CLASS#METHOD. The project's classes are loaded afresh for each, so no static
 * field outlives an edit. JUnit is reached by reflection, since any version may be there.
 */
public class Worker {
    static final JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    static final StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
    static final Map<String, Boolean> compilesAlone = new HashMap<>();
    static final List<URL> folders = new ArrayList<>();
    static ClassLoader libraries;
    static Object launcher;

    public static void main(String[] args) throws Exception {
        PrintStream answers = new PrintStream(System.out, true, "UTF-8");
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        System.setIn(InputStream.nullInputStream());
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        System.setErr(System.out);
        List<File> classPath = new ArrayList<>();
        List<URL> jars = new ArrayList<>();
        for (String entry : Files.readAllLines(Path.of(args[0]))) {
            File file = new File(entry);
            classPath.add(file);
            (file.isDirectory() ? folders : jars).add(file.toURI().toURL());
        }
        files.setLocation(StandardLocation.CLASS_PATH, classPath);
        files.setLocation(StandardLocation.SOURCE_PATH, List.of());
        libraries = new URLClassLoader(jars.toArray(new URL[0]), ClassLoader.getPlatformClassLoader());
        for (String line; (line = requests.readLine()) != null; ) {
            answers.println("\ncountersign\t" + screen(line.split("\t", -1)));
        }
        Runtime.getRuntime().halt(0);
    }

    static String screen(String[] request) throws Exception {
        String source = request[1];
        Map<String, ByteArrayOutputStream> classes = source.isEmpty() ? Map.of() : compile(source, request[2]);
        if (classes == null) {
            // The file may need what only its build has, such as an annotation processor.
            return compilesAlone.computeIfAbsent(source, file -> compile(file, file) != null) ? "unbuilt" : "unable";
        }
        ClassLoader loader = new URLClassLoader(folders.toArray(new URL[0]), libraries) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                ByteArrayOutputStream code = classes.get(name);
                return code == null ? super.findClass(name) : defineClass(name, code.toByteArray(), 0, code.size());
            }
        };
        FutureTask<String> tests = new FutureTask<>(() -> {
            StringBuilder answer = new StringBuilder("ran");
            for (String test : Arrays.copyOfRange(request, 3, request.length)) {
                answer.append('\t').append(check(loader, test.split("#", -1)));
            }
            return answer.toString();
        });
        Thread thread = new Thread(tests);
        thread.setContextClassLoader(loader);
        thread.start();
        try {
            return tests.get(Long.parseLong(request[0]), TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException late) {
            stop(thread);
            return "slow";
        }
    }

    /** Since Java 20 only the end of the JVM stops a thread. It is then started again. */
    static void stop(Thread thread) {
        try {
            for (int tries = 0; tries < 50 && thread.isAlive(); tries++) {
                Thread.class.getMethod("stop").invoke(thread);
                thread.join(10);
            }
        } catch (ReflectiveOperationException | InterruptedException refused) {
            // It is still alive.
        }
        if (thread.isAlive()) {
            Runtime.getRuntime().halt(1);
        }
    }

    /** Returns the classes of a source file that has the text of another file, or null. */
    static Map<String, ByteArrayOutputStream> compile(String source, String textFile) {
        Map<String, ByteArrayOutputStream> classes = new HashMap<>();
        JavaFileObject text = new SimpleJavaFileObject(new File(source).toURI(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean lenient) throws IOException {
                return new String(Files.readAllBytes(Path.of(textFile)), StandardCharsets.UTF_8);
            }
        };
        JavaFileManager memory = new ForwardingJavaFileManager<>(files) {
            @Override
            public JavaFileObject getJavaFileForOutput(Location where, String name, JavaFileObject.Kind kind, FileObject from) {
                return new SimpleJavaFileObject(URI.create("memory:///class"), kind) {
                    @Override
                    public OutputStream openOutputStream() {
                        return classes.computeIfAbsent(name, unused -> new ByteArrayOutputStream());
                    }
                };
            }
        };
        List<String> options = List.of("-proc:none", "-g", "-parameters", "-nowarn");
        return compiler.getTask(Writer.nullWriter(), memory, complaint -> {}, options, null, List.of(text)).call() ? classes : null;
    }

    /** Returns "FAILURES LINE SECONDS;MESSAGE". */
    static String check(ClassLoader loader, String[] test) throws Exception {
        long began = System.nanoTime();
        Class<?> holder = loader.loadClass(test[0]);
        boolean isJUnit5 = libraries.getResource("org/junit/platform/launcher/Launcher.class") != null;
        List<?> failures = isJUnit5 ? runJUnit5(holder, test[1]) : runJUnit4(holder, test[1]);
        int line = 0;
        String message = "";
        if (!failures.isEmpty()) {
            Throwable error = (Throwable) call(failures.get(0), "getException");
            message = error.toString().replaceAll("\\s", " ");
            for (StackTraceElement frame : error.getStackTrace()) {
                line = frame.getClassName().startsWith(test[0]) ? frame.getLineNumber() : line;
            }
        }
        return failures.size() + " " + line + " " + (System.nanoTime() - began) / 1e9 + ";" + message.substring(0, Math.min(message.length(), 600));
    }

    static List<?> runJUnit4(Class<?> holder, String method) throws Exception {
        Object request = call(type("runner.Request"), "method", holder, method);
        return (List<?>) call(call(type("runner.JUnitCore").getConstructor().newInstance(), "run", request), "getFailures");
    }

    static List<?> runJUnit5(Class<?> holder, String method) throws Exception {
        List<Object> selectors = new ArrayList<>();
        select(holder, method, selectors);
        if (selectors.isEmpty()) { // the test is known by its display name
            selectors.add(call(type("platform.engine.discovery.DiscoverySelectors"), "selectClass", holder));
        }
        Object builder = call(type("platform.launcher.core.LauncherDiscoveryRequestBuilder"), "request");
        Object listener = type("platform.launcher.listeners.SummaryGeneratingListener").getConstructor().newInstance();
        Object listeners = Array.newInstance(type("platform.launcher.TestExecutionListener"), 1);
        Array.set(listeners, 0, listener);
        if (launcher == null) {
            launcher = call(type("platform.launcher.core.LauncherFactory"), "create");
        }
        call(launcher, "execute", call(call(builder, "selectors", selectors), "build"), listeners);
        return (List<?>) call(call(listener, "getSummary"), "getFailures");
    }

    static void select(Class<?> holder, String name, List<Object> selectors) throws Exception {
        for (Method method : holder.getDeclaredMethods()) {
            if (method.getName().equals(name)) {
                selectors.add(call(type("platform.engine.discovery.DiscoverySelectors"), "selectMethod", holder, method));
            }
        }
        for (Class<?> nested : holder.getDeclaredClasses()) {
            select(nested, name, selectors);
        }
    }

    static Class<?> type(String name) throws ClassNotFoundException {
        return libraries.loadClass("org.junit." + name);
    }

    /** Calls the method that takes these arguments. A class as the target means a static one. */
    static Object call(Object target, String name, Object... arguments) throws Exception {
        for (Method method : (target instanceof Class ? (Class<?>) target : target.getClass()).getMethods()) {
            Class<?>[] types = method.getParameterTypes();
            boolean fits = method.getName().equals(name) && types.length == arguments.length;
            for (int i = 0; fits && i < types.length; i++) {
                fits = types[i].isInstance(arguments[i]);
            }
            if (fits) {
                method.setAccessible(true);
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(name);
    }
}
