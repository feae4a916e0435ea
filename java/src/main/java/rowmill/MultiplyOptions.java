package rowmill;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.DoublePredicate;

/**
 * C = α·op(A)·op(B) + β·D, thinned. Each setter changes these options and returns them. docs/contract.md
 * gives the order in which they apply, and their rules.
 */
public final class MultiplyOptions {
  /** The options that are numbers, by their setters' names, as {@link Request} hands them over. */
  final Map<String, long[]> numbers = new HashMap<>();
  SparseMatrix add;
  CsrMatrix mask;
  DoublePredicate progress;
  Device device;
  int threads;

  /** The plain product. */
  public MultiplyOptions() {}

  public MultiplyOptions transposeA(boolean on) { return set("transposeA", on); }

  public MultiplyOptions transposeB(boolean on) { return set("transposeB", on); }

  /** With or without a transpose. Real values stay as they are. */
  public MultiplyOptions conjugateA(boolean on) { return set("conjugateA", on); }

  public MultiplyOptions conjugateB(boolean on) { return set("conjugateB", on); }

  /** Rounded to the values' type; 1 unless set. */
  public MultiplyOptions alpha(double value) { return set("alpha", Scalar.of(value)); }

  public MultiplyOptions alpha(long value) { return set("alpha", Scalar.of(value)); }

  public MultiplyOptions alpha(double real, double imag) { return set("alpha", Scalar.of(real, imag)); }

  /** Likewise. 0 skips D's values. */
  public MultiplyOptions beta(double value) { return set("beta", Scalar.of(value)); }

  public MultiplyOptions beta(long value) { return set("beta", Scalar.of(value)); }

  public MultiplyOptions beta(double real, double imag) { return set("beta", Scalar.of(real, imag)); }

  /** D, with the result's shape and value type, or null for none. It always adds its pattern. */
  public MultiplyOptions add(CsrMatrix d) { return add((SparseMatrix) d); }

  /** For a product of blocks, D has blocks of the result's size. */
  public MultiplyOptions add(SparseMatrix d) {
    add = d;
    return this;
  }

  /** Keeps the entries where this matrix stores one, whatever its value. Null for none. */
  public MultiplyOptions mask(CsrMatrix pattern) {
    mask = pattern;
    return this;
  }

  /** Keeps the other entries instead. */
  public MultiplyOptions complementMask(boolean on) { return set("complementMask", on); }

  public MultiplyOptions semiring(Semiring kind) { return set("semiring", kind); }

  public MultiplyOptions dropDiagonal(boolean on) { return set("dropDiagonal", on); }

  /**
   * Keeps the values that are greater. It is compared exactly, but rounded as the scores that it judges are.
   */
  public MultiplyOptions threshold(double value) { return set("threshold", Scalar.of(value)); }

  public MultiplyOptions threshold(long value) { return set("threshold", Scalar.of(value)); }

  public MultiplyOptions dropZeros(boolean on) { return set("dropZeros", on); }

  /** Keeps each row's k largest values. A tie goes to the lower column, and NaN ranks last. */
  public MultiplyOptions topK(long k) { return set("topK", atLeast(1, k, "topK")); }

  /** Top-k keeps the least values, as min-plus needs. */
  public MultiplyOptions smallest(boolean on) { return set("smallest", on); }

  /** Computes only that half, with the diagonal. */
  public MultiplyOptions triangle(Triangle half) { return set("triangle", half); }

  /**
   * Alone, it scores the entries of the product's pattern. A dense result, top-k and a threshold take in all
   * pairs. A zero norm or variance gives no entry. It takes no α, nor D's values.
   */
  public MultiplyOptions score(Score kind) { return set("score", kind); }

  /** Is added to the divisor of a score, but for Pearson's. */
  public MultiplyOptions shrink(double value) { return set("shrink", Scalar.of(value)); }

  /** Under Tversky's score, the weight of what the row has alone; 1 by default. */
  public MultiplyOptions tverskyAlpha(double weight) { return set("tverskyAlpha", Scalar.of(weight)); }

  /** Likewise for the column. */
  public MultiplyOptions tverskyBeta(double weight) { return set("tverskyBeta", Scalar.of(weight)); }

  /** Multiplies the threshold by this measure of each row, or column. */
  public MultiplyOptions relativeTo(Measure measure) { return set("relativeTo", measure); }

  /** What top-k and a relative threshold go by. */
  public MultiplyOptions per(Axis axis) { return set("per", axis); }

  /** For the operands' repeats. Min-plus and max-times refuse an operand that has any, until this is set. */
  public MultiplyOptions repeats(Repeats kind) { return set("repeats", kind); }

  /** The most bytes that the call may hold besides its operands and its result; 0 for no limit. */
  public MultiplyOptions memoryLimit(long bytes) {
    return set("memoryLimit", atLeast(0, bytes, "memoryLimit"));
  }

  /**
   * Called on the caller's thread with the share of the work that is done, from 0 to 1. Returning false
   * stops the product, and so does an exception, which passes through. Null for none.
   */
  public MultiplyOptions progress(DoublePredicate callback) {
    progress = callback;
    return this;
  }

  /** Where the product runs and its result lies. Operands that lie elsewhere are copied for the call. */
  public MultiplyOptions device(Device where) {
    device = Objects.requireNonNull(where, "device");
    return this;
  }

  /** How many threads the CPU uses; 0 takes the cores that it may use. A GPU ignores it. */
  public MultiplyOptions threads(int count) {
    threads = (int) atLeast(0, count, "threads");
    return this;
  }

  private MultiplyOptions set(String name, long... value) {
    numbers.put(name, value);
    return this;
  }

  private MultiplyOptions set(String name, boolean on) { return set(name, on ? 1 : 0); }

  private MultiplyOptions set(String name, Enum<?> choice) {
    return set(name, Objects.requireNonNull(choice, name).ordinal());
  }

  static long atLeast(long least, long value, String name) {
    if (value < least)
      throw new IllegalArgumentException(name + " must be at least " + least + ", not " + value);
    return value;
  }
}
