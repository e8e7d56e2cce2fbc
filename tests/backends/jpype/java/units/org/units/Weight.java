package org.units;

/** Of another library, whose pages are never given. */
public class Weight implements Comparable<Weight> {
    private final int grams;

    public Weight(int grams) { this.grams = grams; }

    public int grams() { return grams; }

    public int compareTo(Weight other) { return grams - other.grams; }
}
