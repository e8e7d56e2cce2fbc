package com.acme.shop;

import com.acme.shop.stock.Item;
import com.acme.shop.stock.Shelf;
import java.io.File;
import java.io.IOException;
import java.util.*;
import java.util.function.Function;
import org.units.Weight;

/**
 * Sells items. A comment may hold """, \n and caf&eacute;.
 * <pre>
 * if (open) {
 *     sell();
 * }
 * </pre>
 */
public class Shop extends Building implements AutoCloseable {
    /** The most that it holds. */
    public static final int LIMIT = 3;
    public final String name;
    public boolean open = true;
    public int size;
    private final Shelf shelf = new Shelf();

    public enum Day { MONDAY, None }

    public interface Listener {
        void sold(Item item);

        void closed();
    }

    public class Till {
        public Till(int cash) {}

        public String owner() { return name; }
    }

    public static class Apprentice extends Worker {
        public static final Worker MASTER = new Worker();
    }

    public static class Worker {
        public static final int MASTER = 0;
    }

    public Shop(String name) { this.name = name; }

    /**
     * Finds an item.
     * @param label what is written on it
     * @return the first such item
     * @throws IllegalStateException if the shop is closed
     */
    public @Nullable Item find(String label) {
        if (!open) throw new IllegalStateException("closed");
        return shelf.stream().filter(item -> item.str().equals(label)).findFirst().orElse(null);
    }

    public Shelf add(Item... items) { return addAll(Arrays.asList(items)); }

    public Shelf addAll(Collection<? extends Item> items) {
        shelf.addAll(items);
        return shelf;
    }

    public <R> List<R> map(Function<? super Item, ? extends R> in) {
        List<R> results = new ArrayList<>();
        shelf.forEach(item -> results.add(in.apply(item)));
        return results;
    }

    public void listen(Listener listener) { listener.closed(); }

    public Weight weight() { return new Weight(100 * shelf.size()); }

    public int size() { return shelf.size(); }

    public boolean is(Day day) { return day == Day.MONDAY; }

    /**
     * Greets.
     * @param who the customer, may be null
     * @param greeting the words, not null
     */
    public static String greet(String who, CharSequence greeting) { return greeting + " " + who; }

    public static String note(@Nullable String text) { return String.valueOf(text); }

    public static byte[] echo(byte[] bytes) { return bytes; }

    public static double total(double[][] rows) { return Arrays.stream(rows).flatMapToDouble(Arrays::stream).sum(); }

    public static int count(Map<String, Integer> stock) { return stock.size(); }

    public static <E extends Enum<E>> E first(Class<E> kind) { return kind.getEnumConstants()[0]; }

    public static <T> List<T> nothing() { return new ArrayList<>(); }

    public static String read(File file) throws IOException { throw new IOException(file.getName()); }

    public static Object price(Object anything) { return anything; }

    public static double price(double amount) { return amount; }

    public static boolean price(boolean free) { return free; }

    public static String toString(Shop shop) { return shop.name; }

    /** @deprecated Use {@code close}. */
    @Deprecated
    public void shut() { close(); }

    public void close() { open = false; }

    protected void audit() {}
}
